package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Retention says how long finished work is kept. Zero is for ever.
type Retention struct {
	Finished    time.Duration
	DeadLetters time.Duration // those that are not replayed, and their jobs
}

// expiring is a set of rows, indexed by kind and creation time, each of which keeps a job. A job
// finishes after it is created, so only the oldest end of each kind needs a look.
type expiring struct {
	rows            string // a table and a condition
	jobID, finished string // columns
	open            bool   // Retention.DeadLetters applies
}

// A failed job goes with its dead letter.
var expiringSets = []expiring{
	{`outcomes WHERE status = 'completed'`, `id`, `finished_at`, false},
	{`outcomes WHERE status = 'cancelled'`, `id`, `finished_at`, false},
	{`dead_letters WHERE replayed_at IS NOT NULL`, `job_id`, `created_at`, false},
	{`dead_letters WHERE replayed_at IS NULL`, `job_id`, `created_at`, true},
}

func (e expiring) oldKindsSQL() string {
	return `SELECT k.id FROM queueflow.kinds k
		WHERE (SELECT created_at FROM queueflow.` + e.rows + ` AND kind = k.id ORDER BY created_at LIMIT 1) < $1`
}

// purgeSQL looks at the next rows of a kind, and says where it got to, how many it saw and how
// many it deleted. The next step starts at that same time, as many rows can share one.
func (e expiring) purgeSQL() string {
	return `
		WITH seen AS MATERIALIZED (
			SELECT created_at, ` + e.jobID + ` AS job_id, ` + e.finished + ` AS finished_at FROM queueflow.` + e.rows + `
			AND kind = $2 AND created_at >= $3 AND created_at < $1 ORDER BY created_at LIMIT $4)
		SELECT max(created_at), count(*), queueflow.delete_jobs(ARRAY(SELECT job_id FROM seen WHERE finished_at < $1), false)
		FROM seen`
}

const purgeFamiliesSQL = `
SELECT queueflow.delete_families(ARRAY(
	SELECT id FROM (
		SELECT id, sum(step_count) OVER (ROWS UNBOUNDED PRECEDING) - step_count AS steps_before FROM (
			SELECT id, step_count FROM queueflow.workflows WHERE parent_id IS NULL AND completed_at < $1
			ORDER BY completed_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED) locked) summed
	WHERE steps_before < $2)) <> '{}'`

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
func (s *Store) Purge(ctx context.Context, keep Retention, batch int) (total int, err error) {
	now, err := s.now(ctx)
	// Workflows go first, since each keeps its jobs.
	for more := keep.Finished > 0; err == nil && more; {
		more, err = queryValue[bool](ctx, s, purgeFamiliesSQL, now.Add(-keep.Finished), batch)
	}
	for _, set := range expiringSets {
		lifetime := keep.Finished
		if set.open {
			lifetime = keep.DeadLetters
		}
		if err == nil && lifetime > 0 {
			var n int
			n, err = s.purgeSet(ctx, set, now.Add(-lifetime), batch)
			total += n
		}
	}
	for after := new(time.Time); err == nil && keep.Finished > 0 && after != nil; {
		after, err = queryValue[*time.Time](ctx, s, purgeBatchKeysSQL, now.Add(-keep.Finished), after, batch)
	}
	return total, err
}

func (s *Store) purgeSet(ctx context.Context, set expiring, cutoff time.Time, batch int) (total int, err error) {
	kinds, err := query(ctx, s, pgx.RowTo[int32], set.oldKindsSQL(), cutoff)
	for _, kind := range kinds {
		from := new(time.Time)
		for seen := batch; err == nil && seen == batch; {
			var deleted int
			start := *from
			err = s.run(ctx, func(b *pgx.Batch) {
				b.Queue(set.purgeSQL(), cutoff, kind, start, batch).QueryRow(into(&from, &seen, &deleted))
			})
			if total += deleted; deleted == 0 && from != nil {
				*from = from.Add(time.Microsecond) // past rows that must stay
			}
		}
	}
	return total, err
}

// now reads the database's clock.
func (s *Store) now(ctx context.Context) (time.Time, error) {
	return queryValue[time.Time](ctx, s, `SELECT clock_timestamp()`)
}
