package store

import (
	"context"
	"time"
)

const (
	// PresenceInterval is how often MarkPresent should be called while handlers are up.
	PresenceInterval = time.Second
	// A longer silence is an outage.
	presenceGap = 3 * PresenceInterval
)

func (s *Store) mark(ctx context.Context, role string) error {
	return s.exec(urgent(ctx), `
		INSERT INTO queueflow.presence AS p VALUES ($1, clock_timestamp(), clock_timestamp())
		ON CONFLICT (role) DO UPDATE SET seen_at = excluded.seen_at,
			since = CASE WHEN p.seen_at < excluded.seen_at - make_interval(secs => $2) THEN excluded.since ELSE p.since END`,
		role, presenceGap.Seconds())
}

// MarkPresent records that handlers are up and can reach the database.
func (s *Store) MarkPresent(ctx context.Context) error { return s.mark(ctx, "handlers") }

// MarkDaemon records that a daemon is running.
func (s *Store) MarkDaemon(ctx context.Context) error { return s.mark(ctx, "daemons") }

// MarkServerless records that there are handlers which run only when they are called. They cannot
// mark their presence, so a daemon does it for them.
func (s *Store) MarkServerless(ctx context.Context) error { return s.mark(ctx, "functions") }

// ServerlessHasLeases reports whether jobs are leased, and such handlers were called recently
// enough to have leased them.
func (s *Store) ServerlessHasLeases(ctx context.Context) (bool, error) {
	return queryValue[bool](ctx, s, `
		SELECT EXISTS (SELECT FROM queueflow.presence WHERE role = 'functions' AND seen_at > now() - interval '1 day')
		   AND coalesce((SELECT id FROM queueflow.leases ORDER BY id LIMIT 1), (SELECT id FROM queueflow.leased_bundles ORDER BY id LIMIT 1)) IS NOT NULL`)
}

// SetDefaultQueue tells queueflow.enqueue where the handlers put jobs that name no queue.
func (s *Store) SetDefaultQueue(ctx context.Context, queue string) error {
	return s.exec(ctx, `UPDATE queueflow.defaults SET queue = $1 WHERE queue <> $1`, queue)
}
