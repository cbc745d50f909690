package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// runTimeout bounds a batch whose connection has gone silent.
	runTimeout = 30 * time.Second

	// How long a transaction waits for a lock, alone and when it also carries others' work.
	patient   = 5 * time.Second
	impatient = 50 * time.Millisecond

	maxDeadlockRetries = 5
)

const (
	// Each statement must see what was committed before it, whatever the database's default is.
	beginSQL   = `BEGIN ISOLATION LEVEL READ COMMITTED`
	prepareSQL = `SELECT queueflow.prepare_transaction($1)`
)

// run sends the statements that build queues, as one transaction in one round trip. After a
// deadlock it calls build again, so build must reset whatever its callbacks fill.
func (s *Store) run(ctx context.Context, build func(*pgx.Batch)) error {
	return s.runWaiting(ctx, patient, build)
}

func (s *Store) runWaiting(ctx context.Context, lockWait time.Duration, build func(*pgx.Batch)) error {
	return s.transactWaiting(ctx, lockWait, func(t *tx) error {
		build(t.Batch)
		return nil
	})
}

// tx is an open transaction. Statements queued on it go with the next flush, or else with the commit.
type tx struct {
	*pgx.Batch
	ctx       context.Context
	conn      *pgxpool.Conn
	guarded   bool
	committed []func()
}

// flush runs what is queued, for work that must decide in Go before it goes on.
func (t *tx) flush() error {
	if !t.guarded {
		// A process that freezes while it decides must not keep its locks for ever.
		t.Queue(`SET LOCAL idle_in_transaction_session_timeout = '10s'`)
		t.guarded = true
	}
	return t.send()
}

func (t *tx) send() error {
	batch := t.Batch
	t.Batch = new(pgx.Batch)
	return t.conn.SendBatch(t.ctx, batch).Close()
}

// afterCommit defers work, such as waking others, until the transaction's effects can be seen.
func (t *tx) afterCommit(fn func()) { t.committed = append(t.committed, fn) }

// transact runs fn in a transaction, again after a deadlock.
func (s *Store) transact(ctx context.Context, fn func(*tx) error) error {
	return s.transactWaiting(ctx, patient, fn)
}

func (s *Store) transactWaiting(ctx context.Context, lockWait time.Duration, fn func(*tx) error) error {
	var t tx
	err := s.withConn(ctx, func(conn *pgxpool.Conn) error {
		// Cancelling a query would close its connection and leave the outcome unknown.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), runTimeout)
		defer cancel()
		t = tx{Batch: new(pgx.Batch), ctx: ctx, conn: conn}
		t.Queue(beginSQL)
		t.Queue(prepareSQL, lockWait.Milliseconds())
		err := fn(&t)
		if err == nil {
			t.Queue(`COMMIT`)
			err = t.send()
		}
		if err != nil && conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, `ROLLBACK`) // if this fails, the pool discards the connection
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, fn := range t.committed {
		fn()
	}
	return nil
}

// withConn lends fn a connection, retries it after a deadlock, and marks outages as such.
func (s *Store) withConn(ctx context.Context, fn func(*pgxpool.Conn) error) error {
	var err error
	var closed bool
	if noConn := s.pool.lend(ctx, func(conn *pgxpool.Conn) {
		err = fn(conn)
		for try := 0; sqlState(err) == codeDeadlock && try < maxDeadlockRetries; try++ {
			err = fn(conn)
		}
		closed = conn.Conn().IsClosed()
		if takeUnreplicated(conn.Conn().PgConn()) && err == nil {
			err = unavailable("database unavailable", errUnreplicated)
		}
	}); noConn != nil {
		return unavailable("database unavailable", noConn)
	}
	switch code := sqlState(err); {
	case err == nil:
		return nil
	case code == codeLockTimeout || code == codeDeadlock:
		return unavailable("another database transaction holds a lock that this request needs; try again", err)
	case closed || code == codeReadOnly:
		// A restart or failover has spoilt the other connections too.
		s.pool.Reset()
		return unavailable("database unavailable", err)
	case strings.HasPrefix(code, "08") || strings.HasPrefix(code, "53") || strings.HasPrefix(code, "57"):
		return unavailable("database unavailable", err)
	}
	return err
}
