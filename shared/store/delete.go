package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// keeperSQL is the top-level workflow that keeps job j, if one does.
const keeperSQL = `(SELECT root_id FROM queueflow.workflows WHERE id = j.workflow_id)`

// DeleteJob removes one of the tenant's finished jobs, with all that hangs from it.
func (s *Store) DeleteJob(ctx context.Context, tenant string, id job.ID) error {
	status, err := s.jobStatus(ctx, tenant, id)
	if err != nil {
		return err
	}
	if !status.Final() {
		return fault.Conflictf("job is %s; cancel it before deleting it", status)
	}
	return s.deleteFinished(ctx, id, fault.Missing("job", id))
}

// DeleteDeadLetter removes one of the tenant's dead letters, with its failed job.
func (s *Store) DeleteDeadLetter(ctx context.Context, tenant string, id int64) error {
	letter, err := s.DeadLetter(ctx, tenant, id)
	if err != nil {
		return err
	}
	return s.deleteFinished(ctx, letter.JobID, fault.Missing("dead letter", id))
}

// deleteFinished returns gone if someone else deleted the job first.
func (s *Store) deleteFinished(ctx context.Context, id job.ID, gone error) error {
	keepers, err := query(ctx, s, pgx.RowTo[*job.ID], `SELECT `+keeperSQL+` FROM queueflow.jobs j WHERE id = $1`, uuidOf(id))
	if err != nil {
		return err
	}
	if len(keepers) > 0 && keepers[0] != nil {
		return fault.Conflictf("job is a step of workflow %s; delete the workflow instead", keepers[0])
	}
	if n, err := s.deleteJobs(ctx, []job.ID{id}); n > 0 || err != nil {
		return err
	}
	return gone
}

// DeleteMatching removes the tenant's oldest jobs that match and have one of the final statuses,
// except the steps of stored workflows. It returns less than limit only when there are no more.
func (s *Store) DeleteMatching(ctx context.Context, tenant string, filter job.Filter, statuses []job.Status, limit int) (int, error) {
	q := jobSearch{Filter: filter, tenant: tenant, statuses: statuses, also: keeperSQL + ` IS NULL`}
	return s.actOnOldest(ctx, q, limit, func(ids []job.ID) (int, error) { return s.deleteJobs(ctx, ids) })
}

func (s *Store) deleteJobs(ctx context.Context, ids []job.ID) (deleted int, err error) {
	var freed []string // queues in which a dead letter may have been holding its key
	err = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT ARRAY(SELECT DISTINCT queue FROM queueflow.dead_letters WHERE job_id = ANY ($1) AND (line IS NULL) IS FALSE)`,
			uuidsOf(ids)).QueryRow(into(&freed))
		b.Queue(`SELECT queueflow.unbundle_completed($1)`, uuidsOf(ids))
		b.Queue(`SELECT queueflow.delete_jobs($1)`, uuidsOf(ids)).QueryRow(into(&deleted))
	})
	if err != nil {
		return 0, err
	}
	s.wake(freed...)
	return deleted, nil
}

// deleteBatch is how many of a workflow's jobs one transaction deletes.
const deleteBatch = 10_000

// DeleteWorkflow removes one of the tenant's ended top-level workflows, with its sub-workflows and
// all their jobs. The jobs go first, so a call that is cut short can be made again.
func (s *Store) DeleteWorkflow(ctx context.Context, tenant string, id job.ID) (err error) {
	for outcome := "more"; outcome == "more" && err == nil; {
		err = s.transact(ctx, func(t *tx) (err error) {
			outcome, err = deleteSomeOfWorkflow(t, tenant, id)
			return err
		})
	}
	return err
}

func deleteSomeOfWorkflow(t *tx, tenant string, id job.ID) (outcome string, err error) {
	current, err := lockFamily(t, &tenant, id)
	switch {
	case err != nil:
		return "", err
	case current.RootID != id:
		return "", fault.Conflictf("workflow is part of workflow %s; delete that one instead", current.RootID)
	case current.Status == workflow.Running:
		return "", fault.Conflictf("workflow is running; cancel it before deleting it")
	}
	t.Queue(`SELECT queueflow.delete_workflow($1, $2)`, uuidOf(id), deleteBatch).QueryRow(into(&outcome))
	switch err = t.flush(); outcome {
	case "running":
		err = fault.Conflictf("a sub-workflow is still running; cancel it before deleting the workflow")
	case "live":
		err = fault.Conflictf("some of the workflow's jobs have yet to be cancelled; try again shortly")
	}
	return outcome, err
}
