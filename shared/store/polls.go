package store

import (
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const pollMarkInterval = 5 * time.Second

// pollMarks lets claims record that a queue has a worker, once in a while.
type pollMarks struct {
	mu     sync.Mutex
	since  time.Time
	marked map[string]bool
}

func (p *pollMarks) queueIfDue(b *pgx.Batch, queue string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.since) > pollMarkInterval {
		p.since, p.marked = time.Now(), map[string]bool{}
	}
	if !p.marked[queue] {
		p.marked[queue] = true
		// The lock is only tried: a claim must not wait for another's commit over this.
		b.Queue(`
			INSERT INTO queueflow.polls SELECT $1, now() WHERE pg_try_advisory_xact_lock(queueflow.lock_id('polls', $1))
			ON CONFLICT (queue) DO UPDATE SET seen_at = excluded.seen_at`, queue)
	}
}
