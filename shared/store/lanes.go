package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// Lane is one tenant's part of a queue, with what holds it back.
type Lane struct {
	job.QueueStats
	Settings    job.QueueSettings
	PausedUntil *time.Time
	Polled      bool // a worker has asked the queue for jobs lately
}

var lanesSQL = `
SELECT stats.*, nullif(q.paused_until, 'infinity'),
       (SELECT seen_at > now() - $3::interval FROM queueflow.polls WHERE queue = stats.queue) IS TRUE, ` + settingsColumns + `
FROM (` + queueStatsSQL(`tenant = $1 AND ($2::text IS NULL OR queue = $2)`) + `) stats
LEFT JOIN LATERAL (SELECT * FROM queueflow.queues WHERE (tenant, queue) = ($1, stats.queue) LIMIT 1) q ON true
ORDER BY stats.queue`

// Lanes describes, by name, the queues that the tenant has used. A nil queue is all of them.
func (s *Store) Lanes(ctx context.Context, tenant string, queue *string) ([]Lane, error) {
	return query(ctx, s, func(row pgx.CollectableRow) (l Lane, err error) {
		l.Settings, err = scanSettingsAfter(row,
			&l.Queue, &l.Pending, &l.Scheduled, &l.Running, &l.OldestAgeSecs, &l.Paused, &l.PausedUntil, &l.Polled)
		return l, err
	}, lanesSQL, tenant, queue, workerSilence)
}

// maxCountedRetries bounds the one status that has no running count.
const maxCountedRetries = 10_000

// Census counts the tenant's jobs by status. Pending and retrying are left out if there are too many to tell apart.
func (s *Store) Census(ctx context.Context, tenant string, queue *string) (map[job.Status]int64, error) {
	var waiting, retrying, running, completed, failed, cancelled int64
	retries := jobSearch{Filter: job.Filter{Queue: queue}, tenant: tenant, statuses: []job.Status{job.Retrying}}
	args := retries.args(retries.span(), maxCountedRetries)
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`
			SELECT coalesce(sum(scheduled + ready), 0)::bigint, (SELECT count(*) FROM (`+retries.sql("")+`) r), coalesce(sum(running), 0)::bigint,
			       coalesce(sum(completed), 0)::bigint, coalesce(sum(failed), 0)::bigint, coalesce(sum(cancelled), 0)::bigint
			FROM queueflow.totals WHERE queue <> '' AND `+inLaneSQL, args).
			QueryRow(into(&waiting, &retrying, &running, &completed, &failed, &cancelled))
	})
	census := map[job.Status]int64{job.Running: running, job.Completed: completed, job.Failed: failed, job.Cancelled: cancelled}
	if retrying < maxCountedRetries {
		census[job.Pending], census[job.Retrying] = waiting-retrying, retrying
	}
	return census, err
}
