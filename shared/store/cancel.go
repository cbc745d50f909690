package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// Cancel ends one of the tenant's jobs, wherever it is.
func (s *Store) Cancel(ctx context.Context, tenant string, id job.ID) error {
	for {
		status, err := s.jobStatus(ctx, tenant, id)
		if err != nil {
			return err
		}
		if status.Final() {
			return fault.Conflictf("job is already %s", status)
		}
		if n, err := s.cancel(ctx, []job.ID{id}, job.LiveStatuses, workflow.CancelledByUser); n > 0 || err != nil {
			return err
		}
	}
}

// CancelMatching cancels the tenant's oldest jobs that match and have one of the live statuses.
// It returns less than limit only when there are no more.
func (s *Store) CancelMatching(ctx context.Context, tenant string, filter job.Filter, statuses []job.Status, limit int) (int, error) {
	return s.actOnOldest(ctx, jobSearch{Filter: filter, tenant: tenant, statuses: statuses}, limit, func(ids []job.ID) (int, error) {
		return s.cancel(ctx, ids, statuses, workflow.CancelledByUser)
	})
}

func (s *Store) cancel(ctx context.Context, ids []job.ID, statuses []job.Status, why string) (int, error) {
	var m moves
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT * FROM queueflow.cancel_jobs($1, $2::text[]::queueflow.status[], $3)`, uuidsOf(ids), namesOf(statuses), why).
			QueryRow(into(&m.ids, &m.wake))
	})
	if err != nil {
		return 0, err
	}
	s.moved(&m)
	return len(m.ids), nil
}
