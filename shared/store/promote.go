package store

import (
	"context"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Promote makes one of the tenant's waiting jobs due now, unless it already is.
func (s *Store) Promote(ctx context.Context, tenant string, id job.ID) error {
	status, err := s.jobStatus(ctx, tenant, id)
	if err != nil {
		return err
	}
	if status != job.Pending && status != job.Retrying {
		return fault.Conflictf("job is %s; only a waiting job can be promoted", status)
	}
	queues, err := queryValue[[]string](ctx, s,
		`SELECT ARRAY(SELECT queue FROM queueflow.jobs WHERE id = $1) FROM queueflow.promote_job($1)`, uuidOf(id))
	if err == nil {
		s.moved(&moves{ids: []job.ID{id}, wake: queues})
	}
	return err
}
