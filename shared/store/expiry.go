package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

const (
	leaseExpired = "lease expired: the worker crashed or stopped heartbeating"
	timedOut     = "job exceeded its timeout"
)

// An outage of ours is not the worker's failure. So a lease is reclaimed only if handlers were seen
// after it expired, and had by then been up, with the database, for a whole term of it or five minutes.
const (
	uptimeSQL = `up AS MATERIALIZED (
		SELECT seen_at, greatest(since, pg_postmaster_start_time()) AS since FROM queueflow.presence WHERE role = 'handlers')`
	isExpiredSQL = `expires_at < (SELECT seen_at FROM up)
		AND least(term_secs, max_secs, 300) * interval '1 second' < (SELECT seen_at - since FROM up)`
)

const reclaimSQL = `
WITH ` + uptimeSQL + `, expired AS (
	SELECT array_agg(id) AS ids, array_agg(secret) AS secrets, array_agg('expired'::text) AS outcomes,
	       array_agg(CASE WHEN timed_out THEN $4::text ELSE $3::text END) AS errors
	FROM (SELECT id, secret, expires_at >= leased_at + max_secs * interval '1 second' AS timed_out FROM queueflow.leases
	      WHERE id > $1 AND ` + isExpiredSQL + ` ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED) l
)
SELECT ids, dead, retrying, wake FROM expired, queueflow.end_attempts(ids, secrets, outcomes, errors, '{}', '{}')`

const unbundleExpiredSQL = `
WITH ` + uptimeSQL + `, expired AS (
	DELETE FROM queueflow.leased_bundles b WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM (SELECT ctid, *, NULL::integer AS max_secs FROM queueflow.leased_bundles) b
		WHERE ` + isExpiredSQL + ` ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED))
	RETURNING b
)
SELECT cardinality(bundles) FROM (SELECT ARRAY(TABLE expired) AS bundles) e, queueflow.lease_singly(bundles)`

// ReclaimExpired ends the deliveries whose leases have run out, batch at a time, and returns how many.
func (s *Store) ReclaimExpired(ctx context.Context, batch int) (int, error) {
	for {
		// Up to ten batches' worth: breaking up is the lighter work.
		bundles := max(1, 10*batch/job.MaxBundle)
		if broken, err := queryValue[int](ctx, s, unbundleExpiredSQL, bundles); err != nil {
			return 0, err
		} else if broken < bundles {
			return s.reclaimSingles(ctx, batch)
		}
	}
}

func (s *Store) reclaimSingles(ctx context.Context, batch int) (int, error) {
	var after job.ID
	for total := 0; ; {
		var m moves
		err := s.run(ctx, func(b *pgx.Batch) {
			b.Queue(reclaimSQL, uuidOf(after), batch, leaseExpired, timedOut).QueryRow(into(&m.ids, &m.dead, &m.retried, &m.wake))
		})
		if err != nil {
			return total, err
		}
		s.moved(&m)
		if total += len(m.ids); len(m.ids) < batch {
			return total, nil
		}
		after = slices.MaxFunc(m.ids, job.ID.Compare)
	}
}
