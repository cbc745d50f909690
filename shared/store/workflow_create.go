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

// CreateWorkflows stores all of the workflows or none, starts their root steps, and answers for each
// in order. Concurrent calls for one small workflow share a commit.
func (s *Store) CreateWorkflows(ctx context.Context, workflows ...*NewWorkflow) (results []Enqueued, err error) {
	if len(workflows) == 1 {
		err = s.creations.do(ctx, workflows[0], len(workflows[0].Definition.Steps), workflows[0].Bytes)
	} else if len(workflows) > 1 {
		err = s.createWorkflows(ctx, patient, workflows)
	}
	for _, w := range workflows {
		results = append(results, w.result)
	}
	return results, err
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
