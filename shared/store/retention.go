package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// Retention says how long finished work is kept. Zero is for ever.
type Retention struct {
	Finished    time.Duration
	DeadLetters time.Duration // those that are not replayed, and their jobs
}

// cutoffs are the finishing times before which things go. NULL keeps them.
type cutoffs struct{ finished, deadLetters pgtype.Timestamptz }

// shelf is the finished jobs of one kind and status.
type shelf struct {
	Kind   int32
	Status string
}

// A job finishes after it is created, so only the oldest end of each shelf needs a look.
const oldShelvesSQL = `
SELECT k.id, s.status::text
FROM queueflow.kinds k, unnest('{completed,failed,cancelled}'::queueflow.status[]) AS s (status)
WHERE (SELECT created_at FROM queueflow.outcomes o WHERE o.kind = k.id AND o.status = s.status ORDER BY created_at LIMIT 1)
      < CASE WHEN s.status = 'failed' THEN greatest($1::timestamptz, $2::timestamptz) ELSE $1 END`

const purgeSQL = `
WITH seen AS MATERIALIZED (
	SELECT id, created_at, finished_at, status FROM queueflow.outcomes
	WHERE kind = $3 AND status = $4::text::queueflow.status AND (created_at, id) > ($5, $6)
	  AND created_at < greatest($1::timestamptz, $2::timestamptz)
	ORDER BY created_at, id LIMIT $7
)
SELECT created_at, id, queueflow.delete_jobs(ARRAY(
	SELECT id FROM seen
	WHERE finished_at < CASE WHEN status = 'failed'
		AND (SELECT replayed_at IS NULL FROM queueflow.dead_letters WHERE job_id = seen.id) THEN $2 ELSE $1 END))
FROM (SELECT * FROM seen ORDER BY created_at DESC, id DESC LIMIT 1) last`

// A batch's key lasts as long as any of its jobs.
const purgeBatchKeysSQL = `
WITH seen AS MATERIALIZED (
	SELECT ctid, created_at, job_ids FROM queueflow.batch_keys
	WHERE created_at > $2 AND created_at < $1 ORDER BY created_at LIMIT $3 FOR UPDATE SKIP LOCKED
), removed AS (
	DELETE FROM queueflow.batch_keys WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM seen WHERE (SELECT true FROM queueflow.jobs WHERE id = ANY (job_ids) LIMIT 1) IS NULL))
)
SELECT max(created_at) FROM seen`

// Purge deletes what has outlived its retention, batch at a time, and returns how many jobs.
func (s *Store) Purge(ctx context.Context, keep Retention, batch int) (int, error) {
	var before cutoffs
	var shelves []shelf
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT now() - make_interval(secs => nullif($1::float8, 0)), now() - make_interval(secs => nullif($2::float8, 0))`,
			keep.Finished.Seconds(), keep.DeadLetters.Seconds()).QueryRow(into(&before.finished, &before.deadLetters))
	})
	if err == nil {
		shelves, err = query(ctx, s, pgx.RowToStructByPos[shelf], oldShelvesSQL, before.finished, before.deadLetters)
	}
	total := 0
	for i := 0; err == nil && i < len(shelves); i++ {
		var n int
		n, err = s.purgeShelf(ctx, shelves[i], before, batch)
		total += n
	}
	for after := (pgtype.Timestamptz{Valid: true}); err == nil && after.Valid; {
		after, err = queryValue[pgtype.Timestamptz](ctx, s, purgeBatchKeysSQL, before.finished, after, batch)
	}
	return total, err
}

func (s *Store) purgeShelf(ctx context.Context, sh shelf, before cutoffs, batch int) (int, error) {
	if sh.Status != string(job.Failed) {
		before.deadLetters = pgtype.Timestamptz{}
	}
	type step struct {
		Position
		Deleted int
	}
	var last step
	for total := 0; ; total += last.Deleted {
		steps, err := query(ctx, s, pgx.RowToStructByPos[step], purgeSQL,
			before.finished, before.deadLetters, sh.Kind, sh.Status, last.CreatedAt, uuidOf(last.ID), batch)
		if err != nil || len(steps) == 0 {
			return total, err
		}
		last = steps[0]
	}
}
