package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// A command looks at a workflow whose family is locked, and says what happens to it.
type command func(t *tx, status workflow.Status) ([]workflow.Event, error)

const lockFamilySQL = `
SELECT FROM queueflow.workflows
WHERE id = (SELECT root_id FROM queueflow.workflows WHERE id = $1 AND (tenant = $2) IS NOT FALSE) FOR NO KEY UPDATE`

type lockedFlow struct {
	Tenant string
	Status workflow.Status
	RootID job.ID
}

// lockFamily locks a workflow's family, and returns the workflow as it then stands. A nil tenant is
// the daemon, to which a deleted workflow is no error.
func lockFamily(t *tx, tenant *string, id job.ID) (lockedFlow, error) {
	var found []lockedFlow
	t.Queue(lockFamilySQL, uuidOf(id), tenant)
	t.Queue(`SELECT tenant, status, root_id FROM queueflow.workflows WHERE id = $1`, uuidOf(id)).
		Query(collect(&found, pgx.RowToStructByPos[lockedFlow]))
	err := t.flush()
	if tenant == nil {
		return lockedFlow{}, err
	}
	return owned(found, err, "workflow", id, func(f lockedFlow) bool { return f.Tenant == *tenant })
}

// steer advances one workflow by its own notes and then by a command, if there is one. It returns
// the status that the workflow is left in. A nil tenant is the daemon.
func (s *Store) steer(ctx context.Context, tenant *string, id job.ID, cmd command) (workflow.Status, error) {
	f := storedFlow(id)
	err := s.transact(ctx, func(t *tx) error {
		f = storedFlow(id)
		current, err := lockFamily(t, tenant, id)
		if err == nil && cmd != nil {
			f.events, err = cmd(t, current.Status)
		}
		if err != nil {
			return err
		}

		// What has already happened comes first: a step whose job has completed is not cancelled.
		var noted []*flow
		t.Queue(takeOwnNotesSQL, noteBatchBytes, uuidOf(id)).Query(notesInto(&noted))
		if err := t.flush(); err != nil {
			return err
		}
		if len(noted) > 0 {
			f.events = append(noted[0].events, f.events...)
		}
		return s.advance(t, []*flow{f})
	})
	return f.result.Status, err
}

func alreadyEnded(status workflow.Status) error {
	return fault.Conflictf("workflow is already %s", status)
}

// CancelWorkflow ends one of the tenant's workflows, with its jobs and sub-workflows.
func (s *Store) CancelWorkflow(ctx context.Context, tenant string, id job.ID) error {
	status, err := s.steer(ctx, &tenant, id, func(_ *tx, status workflow.Status) ([]workflow.Event, error) {
		if status.Final() {
			return nil, alreadyEnded(status)
		}
		return []workflow.Event{{Kind: workflow.Cancel, Error: workflow.CancelledByUser}}, nil
	})
	if err == nil && status != workflow.Cancelled {
		return alreadyEnded(status)
	}
	return err
}

// RetryWorkflow runs again the steps of an ended workflow that did not succeed.
func (s *Store) RetryWorkflow(ctx context.Context, tenant string, id job.ID) error {
	_, err := s.steer(ctx, &tenant, id, func(t *tx, status workflow.Status) ([]workflow.Event, error) {
		var root job.ID
		t.Queue(`SELECT root_id FROM queueflow.workflows WHERE id = $1`, uuidOf(id)).QueryRow(into(&root))
		if err := t.flush(); err != nil {
			return nil, err
		}
		if root != id { // its parent's retry would run the same steps again
			return nil, fault.Conflictf("this is a sub-workflow; retry workflow %s", root)
		}
		if !status.Final() || status == workflow.Completed {
			return nil, fault.Conflictf("workflow is %s; only a failed, partially failed or cancelled one can be retried", status)
		}
		return []workflow.Event{{Kind: workflow.Begin}}, nil
	})
	return err
}

// Signal gives a body to the steps that wait, or will wait, for a name. Only the first counts.
func (s *Store) Signal(ctx context.Context, tenant string, id job.ID, name string, body job.Object) error {
	_, err := s.steer(ctx, &tenant, id, func(t *tx, _ workflow.Status) (events []workflow.Event, err error) {
		var steps, bytes int
		var waiting []int32
		var first bool
		t.Queue(`
			SELECT count(*), array_agg(number) FILTER (WHERE status <> 'completed' AND NOT passed)
			FROM queueflow.steps WHERE workflow_id = $1 AND signal = $2`, uuidOf(id), name).QueryRow(into(&steps, &waiting))
		t.Queue(`WITH sent AS (INSERT INTO queueflow.signals VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING 1) SELECT EXISTS (TABLE sent)`,
			uuidOf(id), name, string(body)).QueryRow(into(&first))
		t.Queue(`UPDATE queueflow.workflows SET signal_bytes = signal_bytes + $2 WHERE id = $1 RETURNING signal_bytes`,
			uuidOf(id), len(body)).QueryRow(into(&bytes))
		switch err := t.flush(); {
		case err != nil:
			return nil, err
		case steps == 0:
			return nil, fault.Missing("signal", name)
		case !first:
			return nil, fault.Conflictf("signal '%s' was already sent", name)
		case len(waiting) == 0:
			return nil, fault.Conflictf("no step is waiting for signal '%s' any more", name)
		case bytes > workflow.MaxSignalBytes:
			return nil, fault.Invalidf("the signal's body would bring the workflow's signals to %d bytes; the limit is %d", bytes, workflow.MaxSignalBytes)
		}
		for _, number := range waiting {
			events = append(events, workflow.Event{Kind: workflow.Signalled, Step: number})
		}
		return events, nil
	})
	return err
}
