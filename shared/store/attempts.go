package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// Only the newest errors are whole, so that a thousand attempts fit one reply.
const attemptsSQL = `
SELECT number, started_at, ended_at, outcome,
       CASE WHEN row_number() OVER (ORDER BY started_at DESC) <= 100 THEN error ELSE left(error, 200) END,
       ARRAY(SELECT line FROM queueflow.job_logs l WHERE l.job_id = $1 AND l.secret = a.secret ORDER BY seq)
FROM (SELECT number, started_at, ended_at, outcome, error, secret FROM queueflow.attempts WHERE job_id = $1
      UNION ALL
      SELECT deliveries, leased_at, finished_at, status::text, cancel_error, secret
      FROM queueflow.job_states WHERE id = $1 AND leased_at IS NOT NULL) a
ORDER BY started_at`

// Attempts returns a job's deliveries, oldest first, and its latest progress.
func (s *Store) Attempts(ctx context.Context, tenant string, id job.ID) (job.History, error) {
	var h job.History
	if _, err := s.jobStatus(ctx, tenant, id); err != nil {
		return h, err
	}
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(attemptsSQL, uuidOf(id)).Query(collect(&h.Attempts, pgx.RowToStructByPos[job.Attempt]))
		b.Queue(`SELECT (SELECT progress FROM queueflow.job_progress WHERE job_id = $1)`, uuidOf(id)).QueryRow(into((*[]byte)(&h.Progress.Value)))
	})
	return h, err
}
