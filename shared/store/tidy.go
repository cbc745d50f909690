package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// PromoteDue moves due jobs to the ready table, batch at a time. Claims do that too; this is for
// queues that nobody is claiming from, and for herds larger than one claim moves.
func (s *Store) PromoteDue(ctx context.Context, batch int) error {
	queues, err := query(ctx, s, pgx.RowTo[string], `
		SELECT queue FROM (SELECT DISTINCT queue FROM queueflow.totals WHERE scheduled > 0) q
		WHERE (SELECT due FROM queueflow.scheduled s WHERE s.queue = q.queue ORDER BY due LIMIT 1) <= now()`)
	for err == nil && len(queues) > 0 {
		queue := queues[0]
		queues = queues[1:]
		var moved int
		if moved, err = queryValue[int](ctx, s, `SELECT queueflow.promote_due($1, $2)`, queue, batch); moved > 0 {
			s.wake(queue)
		}
		if moved == batch {
			queues = append(queues, queue) // to the back, so that a herd delays no other queue
		}
	}
	return err
}

const rollUpBatch = 20_000

const rollUpSQL = `
WITH deltas AS (
	DELETE FROM queueflow.count_deltas WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM queueflow.count_deltas
		WHERE (SELECT pg_try_advisory_xact_lock(queueflow.lock_id('janitor', 'counts')))
		ORDER BY tenant, queue LIMIT $1))
	RETURNING *
), folded AS (
	INSERT INTO queueflow.counts AS c (tenant, queue, scheduled, ready, running, completed, failed, cancelled, retries, dead_letters)
	SELECT tenant, queue, sum(scheduled), sum(ready), sum(running), sum(completed), sum(failed),
	       sum(cancelled), sum(retries), sum(dead_letters)
	FROM deltas GROUP BY tenant, queue
	ON CONFLICT (tenant, queue) DO UPDATE SET
		scheduled = c.scheduled + excluded.scheduled, ready = c.ready + excluded.ready,
		running = c.running + excluded.running, completed = c.completed + excluded.completed,
		failed = c.failed + excluded.failed, cancelled = c.cancelled + excluded.cancelled,
		retries = c.retries + excluded.retries, dead_letters = c.dead_letters + excluded.dead_letters
), happenings AS (
	SELECT * FROM deltas WHERE queue <> '' AND least(completed, failed, cancelled) >= 0
), charted AS (
	INSERT INTO queueflow.minutes AS m
	SELECT date_trunc('minute', now()), now() + interval '25 hours', sum(completed), sum(failed), sum(retries), sum(ready), tenant, queue
	FROM happenings GROUP BY tenant, queue
	ON CONFLICT (tenant, queue, minute) DO UPDATE SET completed = m.completed + excluded.completed, failed = m.failed + excluded.failed,
		retried = m.retried + excluded.retried, growth = m.growth + excluded.growth
), tallied AS (
	INSERT INTO queueflow.tallies AS t
	SELECT queue, sum(scheduled + ready + running + completed + failed + cancelled), sum(completed), sum(failed), sum(retries)
	FROM happenings GROUP BY queue
	ON CONFLICT (queue) DO UPDATE SET created = t.created + excluded.created, completed = t.completed + excluded.completed,
		failed = t.failed + excluded.failed, retried = t.retried + excluded.retried
)
SELECT count(*) FROM deltas`

// RollUpCounts folds the appended deltas into the counts.
func (s *Store) RollUpCounts(ctx context.Context) (err error) {
	for _, sql := range []string{rollUpSQL, `SELECT queueflow.fold_letter_deltas($1)`} {
		for folded := rollUpBatch; err == nil && folded == rollUpBatch; {
			folded, err = queryValue[int](ctx, s, sql, rollUpBatch)
		}
	}
	return err
}

// churningTables lose their rows as fast as they gain them.
var churningTables = []string{
	"ready", "leases", "ready_bundles", "leased_bundles", "scheduled", "notes", "turns", "starts",
	"new_events", "dedupe_keys", "count_deltas", "counts", "letter_deltas", "letter_counts", "tallies", "presence",
}

// A vacuum reads the whole of each index, so a large backlog must have more to gain from one.
const needVacuumSQL = `
SELECT name FROM unnest($1::text[]) name, LATERAL (SELECT ('queueflow.' || name)::regclass AS oid) t
WHERE pg_stat_get_dead_tuples(t.oid) > 2000 + pg_stat_get_live_tuples(t.oid) / 10`

// Vacuum clears dead rows from the churning tables. Autovacuum, which looks once a minute, would
// let them grow to hundreds of megabytes in between.
func (s *Store) Vacuum(ctx context.Context) error {
	tables, err := query(ctx, s, pgx.RowTo[string], needVacuumSQL, churningTables)
	for _, table := range tables {
		if err != nil {
			break
		}
		err = s.withConn(ctx, func(conn *pgxpool.Conn) error {
			_, err := conn.Exec(ctx, `VACUUM (TRUNCATE false, INDEX_CLEANUP on, SKIP_LOCKED, PARALLEL 0) queueflow.`+table)
			return err
		})
	}
	return err
}
