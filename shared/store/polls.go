package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/time/rate"
)

const pollMarkInterval = 5 * time.Second

// pollMarks lets claims record that a queue has a worker, once in a while.
type pollMarks struct {
	mu     sync.Mutex
	since  time.Time
	marked map[string]bool

	renewals rate.Sometimes // for the queues whose claims are only waiting
}

// due reports whether a queue has not been marked lately, and counts it as marked.
func (p *pollMarks) due(queue string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.since) > pollMarkInterval {
		p.since, p.marked = time.Now(), map[string]bool{}
	}
	defer func() { p.marked[queue] = true }()
	return !p.marked[queue]
}

func (p *pollMarks) queueIfDue(b *pgx.Batch, queue string) {
	if p.due(queue) {
		// The lock is only tried: a claim must not wait for another's commit over this.
		b.Queue(`
			INSERT INTO queueflow.polls SELECT $1, now() WHERE pg_try_advisory_xact_lock(queueflow.lock_id('polls', $1))
			ON CONFLICT (queue) DO UPDATE SET seen_at = excluded.seen_at`, queue)
	}
}

const promisingSQL = `
SELECT name FROM unnest($1::text[]) name
WHERE (SELECT true FROM queueflow.ready r WHERE queueflow.in_queue(r, name) ORDER BY queueflow.number_of(tenant) LIMIT 1)
   OR (SELECT true FROM queueflow.ready_bundles b WHERE queueflow.in_queue(b, name) ORDER BY queueflow.number_of(tenant) LIMIT 1)
   OR (SELECT due FROM queueflow.scheduled WHERE queue = name ORDER BY due LIMIT 1) <= now()`

const renewPollsSQL = `
UPDATE queueflow.polls SET seen_at = now()
WHERE queue = ANY (ARRAY(SELECT queue FROM queueflow.polls WHERE queue = ANY ($1) FOR UPDATE SKIP LOCKED))`

// promising picks, in one query, the waitlists whose waiters should try again.
func (s *Store) promising(ctx context.Context, names []string) (picked []string) {
	queues := slices.DeleteFunc(names, func(name string) bool {
		// Where dead entries are piling up, only a claim has a floor to skip them.
		unasked := name == notesWaitlist || s.cursors.isSlow(name)
		if unasked {
			picked = append(picked, name)
		}
		return unasked
	})
	if len(queues) == 0 {
		return picked
	}
	var found []string
	// Through an outage the waiters simply go on waiting.
	_ = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(promisingSQL, queues).Query(collect(&found, pgx.RowTo[string]))
		s.pollMarks.renewals.Do(func() { b.Queue(renewPollsSQL, queues) })
	})
	return append(picked, found...)
}
