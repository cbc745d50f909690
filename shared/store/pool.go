package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	acquireTimeout = 5 * time.Second
	// Work that has queued for this long means that more is coming in than the database can do.
	overdueAfter = 2 * time.Second

	// Once the database has no connection to spare, the pool makes do with its own for a while.
	fullFor       = time.Second
	fullRetryWait = 2 * time.Millisecond
)

// pool lends connections. A fifth of them are kept for urgent work, so that however many requests
// queue for the rest, no worker loses a lease behind them.
type pool struct {
	*pgxpool.Pool
	ordinary chan struct{} // holds a token for each ordinary loan
	overdue  atomic.Int32  // borrowers who have queued too long
	refusal  atomic.Pointer[refusal]
}

// refusal is the database saying that it has too many connections.
type refusal struct {
	at  time.Time
	err error
}

type urgency struct{}

// urgent marks work that keeps leases alive.
func urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgency{}, true) }

func openPool(ctx context.Context, url string, size int32) (p *pool, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	p = &pool{ordinary: make(chan struct{}, size-(size+2)/5)}
	config.MaxConns = size
	config.PingTimeout = time.Second
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, acquireTimeout)
	config.ConnConfig.OnNotice = noteUnreplicated
	params := config.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "queueflow")
	params["client_encoding"] = "UTF8"
	config.BeforeConnect = func(context.Context, *pgx.ConnConfig) error {
		if r := p.refusal.Load(); r != nil && time.Since(r.at) < fullFor {
			return r.err
		}
		return nil
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	p.Pool, err = pgxpool.NewWithConfig(ctx, config)
	return p, err
}

// lend calls fn with a connection. Its error is about getting one.
func (p *pool) lend(ctx context.Context, fn func(*pgxpool.Conn)) error {
	ctx, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	if ctx.Value(urgency{}) == nil {
		if err := p.queue(ctx); err != nil {
			return err
		}
		defer func() { <-p.ordinary }()
	}
	conn, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	fn(conn)
	return nil
}

var errPoolBusy = errors.New("every connection in the pool is busy")

func (p *pool) queue(ctx context.Context) error {
	select {
	case p.ordinary <- struct{}{}:
		return nil
	default:
	}
	// A timer, not a select, so as to keep our place in the channel's queue.
	late := time.AfterFunc(overdueAfter, func() { p.overdue.Add(1) })
	defer func() {
		if !late.Stop() {
			p.overdue.Add(-1)
		}
	}()
	select {
	case p.ordinary <- struct{}{}:
		return nil
	case <-ctx.Done():
		return errPoolBusy
	}
}

func (p *pool) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	for {
		conn, err := p.Acquire(ctx)
		if sqlState(err) != codeTooManyConnections {
			return conn, err
		}
		if r := p.refusal.Load(); r == nil || !errors.Is(err, r.err) {
			p.refusal.Store(&refusal{time.Now(), err})
		}
		if stat := p.Stat(); stat.TotalConns() == stat.ConstructingConns() {
			return nil, err // there is none to wait for
		}
		select {
		case <-time.After(fullRetryWait):
		case <-ctx.Done():
			return nil, err
		}
	}
}
