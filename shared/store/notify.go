package store

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "queueflow"
	// Commits that notify take turns on one cluster-wide lock, so notifications travel outside
	// the transactions that cause them, and no more often than this.
	notifyInterval = 5 * time.Millisecond
	relistenDelay  = time.Second
	listenerPing   = 30 * time.Second
)

// wake tells waiters, here and in other processes, that queues may have something to claim.
func (s *Store) wake(queues ...string) {
	for _, queue := range queues {
		s.waitlists.wake(queue)
	}
	s.notifier.add(queues)
}

// notifier coalesces the wake-ups that go to other processes.
type notifier struct {
	origin string // lets this process ignore its own
	send   func(queues []string)
	manual bool // only Flush sends

	mu      sync.Mutex
	pending map[string]struct{}
	sending chan struct{} // closed when the sender stops; nil while there is none
}

func (n *notifier) init(send func([]string), manual bool) {
	n.origin, n.send, n.manual, n.pending = rand.Text(), send, manual, map[string]struct{}{}
}

func (n *notifier) add(queues []string) {
	if len(queues) == 0 {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, queue := range queues {
		n.pending[queue] = struct{}{}
	}
	if n.sending == nil && !n.manual {
		n.sending = make(chan struct{})
		go n.drain()
	}
}

func (n *notifier) drain() {
	for queues := n.take(); queues != nil; queues = n.take() {
		n.send(queues)
		time.Sleep(notifyInterval)
	}
}

func (n *notifier) take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	queues := slices.Collect(maps.Keys(n.pending))
	clear(n.pending)
	if queues == nil && n.sending != nil {
		close(n.sending)
		n.sending = nil
	}
	return queues
}

// Flush returns once every wake-up so far has been sent to the other processes.
func (s *Store) Flush() {
	n := &s.notifier
	if n.manual {
		if queues := n.take(); queues != nil {
			n.send(queues)
		}
		return
	}
	n.mu.Lock()
	sending := n.sending
	n.mu.Unlock()
	if sending != nil {
		<-sending
	}
}

func (s *Store) notify(queues []string) {
	ctx, cancel := context.WithTimeout(context.Background(), pollInterval) // by then the poll has done the job
	defer cancel()
	err := s.exec(ctx, `SELECT pg_notify($1, $2 || ' ' || queue) FROM unnest($3::text[]) queue`, channel, s.notifier.origin, queues)
	if err != nil {
		slog.Debug("cannot notify other processes", "error", err)
	}
}

var errPooled = errors.New("the connection goes through a pooler")

// Listen passes on other processes' wake-ups until ctx ends, over a connection of its own to url,
// or else to the store's database. Without it, waiters learn of their jobs at the next poll.
func (s *Store) Listen(ctx context.Context, url string) {
	for {
		err := s.listen(ctx, url)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errPooled) {
			slog.Info("polling for wake-ups, since a pooler cannot LISTEN; --listen-url can name a direct connection")
			return
		}
		slog.Warn("not listening for wake-ups; polling meanwhile", "error", err)
		select {
		case <-time.After(relistenDelay):
		case <-ctx.Done():
		}
	}
}

func (s *Store) listen(ctx context.Context, url string) (err error) {
	config := s.pool.Config().ConnConfig
	if url != "" {
		if config, err = pgx.ParseConfig(url); err != nil {
			return err
		}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	// LISTEN would seem to work through a pooler, and leave its connections subscribed for others.
	// A pooler gives itself away by making up the process id that it tells its clients.
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	if err == nil && url == "" && pid != conn.PgConn().PID() {
		return errPooled
	}
	for err == nil {
		err = s.listenAWhile(ctx, conn)
	}
	return err
}

// listenAWhile starts with a statement, so that a connection that died silently is found out.
func (s *Store) listenAWhile(parent context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(parent, listenerPing)
	defer cancel()
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			if ctx.Err() != nil {
				return parent.Err()
			}
			return err
		}
		if origin, queue, _ := strings.Cut(notification.Payload, " "); origin != s.notifier.origin {
			s.waitlists.wake(queue)
		}
	}
}
