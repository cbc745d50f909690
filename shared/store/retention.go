package store

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/queueflow/queueflow/shared/job"
)

// Retention says how long finished work is kept. Zero is for ever.
type Retention struct {
	Finished    time.Duration
	DeadLetters time.Duration // those that are not replayed, and their jobs
}

// purgers is how many batches are deleted at once. A single one would get too small a share of a
// saturated database to keep up with it.
const purgers = 4

// expiring is a set of rows, indexed by kind and creation time, each of which keeps a job or a bundle. A job
// finishes after it is created, so only the oldest end of each kind needs a look.
type expiring struct {
	rows         string // a table and a condition
	id, finished string // columns
	bundles      bool
	open         bool // Retention.DeadLetters applies
}

// A failed job goes with its dead letter.
var expiringSets = []expiring{
	{rows: `completed_bundles WHERE true`, id: `id`, finished: `finished_at`, bundles: true},
	{rows: `outcomes WHERE status = 'completed'`, id: `id`, finished: `finished_at`},
	{rows: `outcomes WHERE status = 'cancelled'`, id: `id`, finished: `finished_at`},
	{rows: `dead_letters WHERE replayed_at IS NOT NULL`, id: `job_id`, finished: `created_at`},
	{rows: `dead_letters WHERE replayed_at IS NULL`, id: `job_id`, finished: `created_at`, open: true},
}

func (e expiring) oldKindsSQL() string {
	return `SELECT k.id FROM queueflow.kinds k
		WHERE (SELECT created_at FROM queueflow.` + e.rows + ` AND kind = k.id ORDER BY created_at LIMIT 1) < $1`
}

// nextSQL looks at the next rows of a kind, and says where it got to and which of them have expired.
func (e expiring) nextSQL() string {
	return `
		SELECT max(created_at), array_agg(id) FILTER (WHERE finished_at < $1) FROM (
			SELECT created_at, ` + e.id + ` AS id, ` + e.finished + ` AS finished_at FROM queueflow.` + e.rows + `
			AND kind = $2 AND created_at > $3 AND created_at < $1 ORDER BY created_at FETCH FIRST ($4::integer) ROWS WITH TIES) seen`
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

func (s *Store) purgeSet(ctx context.Context, set expiring, cutoff time.Time, batch int) (int, error) {
	deleteSQL := `SELECT queueflow.delete_jobs($1, p_with_events => false)`
	if set.bundles {
		// A bundled job is about a tenth of the work.
		deleteSQL, batch = `SELECT queueflow.delete_bundles($1)`, max(1, 10*batch/job.MaxBundle)
	}
	var total atomic.Int64
	deletions, ctx := errgroup.WithContext(ctx)
	deletions.SetLimit(min(purgers, max(1, cap(s.pool.ordinary)/2)))

	kinds, err := query(ctx, s, pgx.RowTo[int32], set.oldKindsSQL(), cutoff)
	for _, kind := range kinds {
		for after := new(time.Time); err == nil && after != nil; {
			var ids []job.ID
			from := *after
			err = s.run(ctx, func(b *pgx.Batch) { b.Queue(set.nextSQL(), cutoff, kind, from, batch).QueryRow(into(&after, &ids)) })
			if len(ids) > 0 {
				deletions.Go(func() error {
					deleted, err := queryValue[int64](ctx, s, deleteSQL, uuidsOf(ids))
					total.Add(deleted)
					return err
				})
			}
		}
	}
	err = cmp.Or(deletions.Wait(), err)
	return int(total.Load()), err
}

// now reads the database's clock.
func (s *Store) now(ctx context.Context) (time.Time, error) {
	return queryValue[time.Time](ctx, s, `SELECT clock_timestamp()`)
}
