package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/metrics"
)

// maxPriorityHops bounds the priorities that are looked at for a lane's oldest job.
const maxPriorityHops = "100"

// queueStatsSQL sums, by queue, the rows of `totals` that a condition chooses. The oldest due job
// is found by hopping from one priority to the next. If there are too many, the earliest created of
// each kind stand in for the rest.
func queueStatsSQL(condition string) string {
	return `
	SELECT t.queue, sum(t.ready + due.jobs)::bigint, sum(t.scheduled - due.jobs)::bigint, sum(t.running)::bigint,
	       floor(date_part('epoch', clock_timestamp() - min(least(due.oldest, head.oldest, bundled.oldest))))::bigint,
	       bool_and((SELECT paused_until > now() FROM queueflow.queues q WHERE (q.tenant, q.queue) = (t.tenant, t.queue)) IS TRUE)
	FROM (SELECT * FROM queueflow.totals WHERE queue <> '' AND ` + condition + `) t, LATERAL (
		SELECT count(*) AS jobs, min(s.due) AS oldest FROM queueflow.scheduled s
		WHERE t.scheduled > 0 AND s.queue = t.queue AND s.due <= now() AND s.tenant = t.tenant
	) due, LATERAL (
		WITH RECURSIVE heads AS (
			(SELECT rank, due, 1 AS hop FROM queueflow.ready r
			 WHERE t.ready > 0 AND queueflow.in_lane(r, t.tenant, t.queue) ORDER BY rank, due LIMIT 1)
			UNION ALL
			SELECT next.*, hop + 1 FROM heads h, LATERAL (
				SELECT rank, due FROM queueflow.ready r
				WHERE queueflow.in_lane(r, t.tenant, t.queue) AND r.rank > h.rank ORDER BY rank, due LIMIT 1) next
			WHERE hop < ` + maxPriorityHops + `
		)
		SELECT least(min(heads.due), CASE WHEN max(hop) = ` + maxPriorityHops + ` THEN (
			SELECT min(early.due) FROM queueflow.kinds k, LATERAL (
				SELECT due FROM queueflow.ready WHERE kind = k.id ORDER BY created_at LIMIT 10) early
			WHERE (k.tenant, k.queue) = (t.tenant, t.queue)) END) AS oldest
		FROM heads
	) head, LATERAL (
		SELECT min((SELECT created_at FROM queueflow.ready_bundles WHERE kind = k.id ORDER BY created_at LIMIT 1)) AS oldest
		FROM queueflow.kinds k WHERE t.ready > 0 AND (k.tenant, k.queue) = (t.tenant, t.queue)
	) bundled
	GROUP BY t.queue ORDER BY t.queue`
}

var scanQueueStats = pgx.RowToStructByPos[job.QueueStats]

// Queues describes, by name, every queue that the tenant has used.
func (s *Store) Queues(ctx context.Context, tenant string) ([]job.QueueStats, error) {
	return query(ctx, s, scanQueueStats, queueStatsSQL(`tenant = $1`), tenant)
}

// Queue describes the tenant's part of one queue.
func (s *Store) Queue(ctx context.Context, tenant, queue string) (job.QueueStats, error) {
	found, err := query(ctx, s, scanQueueStats, queueStatsSQL(`tenant = $1 AND queue = $2`), tenant, queue)
	if len(found) == 0 {
		return job.QueueStats{Queue: queue}, err
	}
	return found[0], err
}

const statsSQL = `
SELECT queue = '', sum(scheduled + ready + running + completed + failed + cancelled)::bigint,
       sum(completed)::bigint, sum(failed)::bigint, sum(retries)::bigint, sum(dead_letters)::bigint
FROM queueflow.totals WHERE tenant = $1 GROUP BY 1`

// Stats counts what is stored for the tenant.
func (s *Store) Stats(ctx context.Context, tenant string) (job.Stats, error) {
	type row struct {
		OfWorkflows                                  bool
		Created, Completed, Failed, Retried, Letters int64
	}
	rows, err := query(ctx, s, pgx.RowToStructByPos[row], statsSQL, tenant)
	var st job.Stats
	for _, r := range rows {
		if r.OfWorkflows {
			st.WorkflowsCreated, st.WorkflowsCompleted, st.WorkflowsFailed = r.Created, r.Completed, r.Failed
		} else {
			st.JobsCreated, st.JobsCompleted, st.JobsFailed = r.Created, r.Completed, r.Failed
			st.JobsRetried, st.JobsDeadLettered = r.Retried, r.Letters
		}
	}
	return st, err
}

// Snapshot reads the gauges of a metrics scrape.
func (s *Store) Snapshot(ctx context.Context) (metrics.Snapshot, error) {
	var snapshot metrics.Snapshot
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(queueStatsSQL(`true`)).Query(collect(&snapshot.Queues, scanQueueStats))
		b.Queue(`SELECT * FROM queueflow.tallies`).Query(collect(&snapshot.Tallies, pgx.RowToStructByPos[metrics.Tally]))
		b.Queue(`SELECT coalesce(max(behind), 0) FROM (` + holdersSQL + `) h`).QueryRow(into(&snapshot.HorizonAge))
	})
	return snapshot, err
}
