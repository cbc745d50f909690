package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// NewWorkflow is a cleaned workflow to create.
type NewWorkflow struct {
	Tenant, DefaultQueue, IdempotencyKey string
	Traceparent                          string
	Definition                           *workflow.CreateWorkflow
	Bytes                                int // about how large the request was

	result Enqueued
}

// CreateWorkflow stores a workflow and starts its root steps. Small concurrent calls share a commit.
func (s *Store) CreateWorkflow(ctx context.Context, w NewWorkflow) (Enqueued, error) {
	err := s.creations.do(ctx, &w, len(w.Definition.Steps), w.Bytes)
	return w.result, err
}

func (s *Store) createWorkflows(ctx context.Context, lockWait time.Duration, workflows []*NewWorkflow) error {
	return s.transactWaiting(ctx, lockWait, func(t *tx) error {
		ids := job.NewIDs(len(workflows))
		holders, err := takeIdempotencyKeys(t, workflows, ids)
		if err != nil {
			return err
		}
		var flows []*flow
		for i, w := range workflows {
			if w.result = (Enqueued{ID: holders[i].Bytes, Duplicate: holders[i].Bytes != ids[i]}); !w.result.Duplicate {
				header := flowHeader{ID: ids[i], RootID: ids[i], Tenant: w.Tenant, DefaultQueue: w.DefaultQueue, IdempotencyKey: w.IdempotencyKey}
				header.Extras.Traceparent = w.Traceparent
				flows = append(flows, newFlow(header, w.Definition, w.Definition.Context))
			}
		}
		return s.advance(t, flows)
	})
}

// takeIdempotencyKeys returns the id to answer with for each workflow. It needs a round trip only if
// one has a key.
func takeIdempotencyKeys(t *tx, workflows []*NewWorkflow, ids []job.ID) ([]pgtype.UUID, error) {
	holders, tenants := uuidsOf(ids), make([]string, len(workflows))
	var keys sparse[pgtype.Text]
	for i, w := range workflows {
		tenants[i] = w.Tenant
		keys.set(i, textOf(w.IdempotencyKey))
	}
	if len(keys) == 0 {
		return holders, nil
	}
	t.Queue(`SELECT queueflow.take_keys('workflow', $1, $2, $3)`, tenants, keys.array(), uuidsOf(ids)).QueryRow(into(&holders))
	err := t.flush()
	return holders, err
}
