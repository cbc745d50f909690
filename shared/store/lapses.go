package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

const notStartedInTime = "not started by its start_by time"

const overdueSQL = `
(SELECT id FROM queueflow.ready WHERE start_by < now() ORDER BY start_by LIMIT $1)
UNION ALL
(SELECT id FROM queueflow.scheduled WHERE start_by < now() ORDER BY start_by LIMIT $1)`

// CancelOverdue cancels the jobs that are past their start_by, batch at a time. No claim takes
// them meanwhile.
func (s *Store) CancelOverdue(ctx context.Context, batch int) error {
	for {
		ids, err := query(ctx, s, pgx.RowTo[job.ID], overdueSQL, batch)
		if err != nil || len(ids) == 0 {
			return err
		}
		if _, err := s.cancel(ctx, ids, []job.Status{job.Pending}, notStartedInTime); err != nil || len(ids) < batch {
			return err
		}
	}
}

// lapsed are statements that each clear up to $1 rows that have served their purpose, and count them.
var lapsed = []string{
	// No poll lasts anywhere near as long.
	deleteSomeSQL(`closed_claims`, `closed_at < now() - interval '1 hour'`),
	deleteSomeSQL(`polls`, `seen_at < now() - interval '1 day'`),
	deleteSomeSQL(`starts`, `expires_at < now()`),
	deleteSomeSQL(`minutes`, `expires_at < now()`),
	`WITH due AS MATERIALIZED (
		SELECT line, (until > now()) IS TRUE OR queueflow.is_live(job_id) AS needed FROM queueflow.dedupe_keys
		WHERE check_at < now() LIMIT $1 FOR UPDATE SKIP LOCKED
	), kept AS (
		UPDATE queueflow.dedupe_keys SET check_at = now() + interval '10 minutes' WHERE line = ANY (ARRAY(SELECT line FROM due WHERE needed))
	), removed AS (
		DELETE FROM queueflow.dedupe_keys WHERE line = ANY (ARRAY(SELECT line FROM due WHERE NOT needed))
	)
	SELECT count(*) FROM due`,
}

func deleteSomeSQL(table, condition string) string {
	return `WITH removed AS (
		DELETE FROM queueflow.` + table + ` WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM queueflow.` + table + ` WHERE ` + condition + ` LIMIT $1 FOR UPDATE SKIP LOCKED)) RETURNING 1)
		SELECT count(*) FROM removed`
}

// ForgetLapsed clears the rows that only mattered for a while, batch at a time.
func (s *Store) ForgetLapsed(ctx context.Context, batch int) (err error) {
	for _, sql := range lapsed {
		for cleared := batch; err == nil && cleared == batch; {
			cleared, err = queryValue[int](ctx, s, sql, batch)
		}
	}
	return err
}
