package store

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

const shownErrorSQL = `CASE WHEN w.status <> 'running' THEN nullif(w.error, '') END`

// workflowColumns are what scanWorkflow reads of a row w of `workflows`.
const workflowColumns = `w.id, w.name, w.status, w.created_at, w.completed_at, w.metadata, w.extras::text, w.tenant, w.retries, ` + shownErrorSQL + `,
	w.timeout_secs, w.deadline_at, w.parent_id, w.parent_step_name, queueflow.context_at(w.id, w.context_seq),
	(SELECT concat('[', string_agg(definition, ','), ']') FROM (
		SELECT definition FROM queueflow.steps WHERE workflow_id = w.id ORDER BY number) s)`

func scanWorkflow(row pgx.CollectableRow, more ...any) (w workflow.Workflow, err error) {
	var definitions, extras []byte
	var steps []workflow.CreateStep
	err = row.Scan(append([]any{
		&w.ID, &w.Name, &w.Status, &w.CreatedAt, &w.CompletedAt, (*[]byte)(&w.Metadata), &extras, &w.Tenant, &w.RetryCount, &w.Error,
		&w.TimeoutSecs, &w.DeadlineAt, &w.ParentID, &w.ParentStepName, (*[]byte)(&w.Context), &definitions,
	}, more...)...)
	if err == nil {
		err = json.Unmarshal(definitions, &steps, job.Verbatim)
	}
	w.StartedAt, w.Context, w.Steps = w.CreatedAt, job.LastWins(w.Context), workflow.Show(steps)
	w.Metadata = job.WithExtras(w.Metadata, extras)
	return w, err
}

// Workflow returns one of the tenant's workflows.
func (s *Store) Workflow(ctx context.Context, tenant string, id job.ID) (workflow.Workflow, error) {
	found, err := query(ctx, s, func(row pgx.CollectableRow) (workflow.Workflow, error) { return scanWorkflow(row) },
		`SELECT `+workflowColumns+` FROM queueflow.workflows w WHERE id = $1`, uuidOf(id))
	return owned(found, err, "workflow", id, func(w workflow.Workflow) bool { return w.Tenant == tenant })
}

// matchingWorkflowsSQL takes $1 tenant, $2 statuses, ($3, $4) from, ($5, $6) to, $7 most rows to find.
func matchingWorkflowsSQL(order string) string {
	return fmt.Sprintf(`
		SELECT p.* FROM unnest($2::text[]) AS wanted (status), LATERAL (
			SELECT created_at, id FROM queueflow.workflows
			WHERE tenant = $1 AND status = wanted.status AND (created_at, id) > ($3, $4) AND (created_at, id) < ($5, $6)
			%[1]s LIMIT $7 OFFSET 0) p %[1]s LIMIT $7`, order)
}

// Workflows lists the tenant's workflows that have one of the statuses and were made within the
// filter's times. A page ends early rather than outgrow the reply budget.
func (s *Store) Workflows(ctx context.Context, tenant string, filter job.Filter, statuses []workflow.Status, paging Paging) (Page[workflow.Workflow], error) {
	whole := spanOf(filter.CreatedAfter, filter.CreatedBefore)
	rest, skip := paging.rest(whole)
	args := func(s span, most any, more ...any) []any {
		return append([]any{tenant, namesOf(statuses), s.from.CreatedAt, uuidOf(s.from.ID), s.to.CreatedAt, uuidOf(s.to.ID), most}, more...)
	}
	sql := pageSQL(workflowColumns, "workflows", "w", `w.size + w.context_bytes`, matchingWorkflowsSQL(paging.order()), paging.order(), "$8")

	var page Page[workflow.Workflow]
	var found int
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, args(rest, skip+paging.Limit+1, skip)...).
			Query(collect(&page.Items, func(row pgx.CollectableRow) (workflow.Workflow, error) { return scanWorkflow(row, &found) }))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) FROM (`+matchingWorkflowsSQL("")+`) m`, args(whole, nil)...).QueryRow(into(&page.Total))
		}
	})
	page.cut(paging.Limit, found, func(w workflow.Workflow) Position { return Position{w.CreatedAt, w.ID} })
	return page, err
}

// progressVersionSQL changes whenever the progress of workflow w does. A step's job is leased
// without a write to its workflow.
const progressVersionSQL = `concat_ws(' ', w.version, (
	SELECT md5(string_agg(number::text, ',')) FROM queueflow.step_states WHERE workflow_id = w.id AND shown_status = 'running'))`

// stepStateColumns are in the order of the fields of workflow.StepState. Only the first errors are
// whole, so that ten thousand failures fit one reply.
const stepStateColumns = `name, shown_status, job_id,
	nullif(CASE WHEN count(nullif(error, '')) OVER (ROWS UNBOUNDED PRECEDING) <= 100 THEN error ELSE left(error, 200) END, ''),
	started_at, completed_at, child_id, items`

// WorkflowProgress returns the state of one of the tenant's workflows and of all its steps.
func (s *Store) WorkflowProgress(ctx context.Context, tenant string, id job.ID) (workflow.WorkflowEvent, error) {
	progress, _, err := s.progress(ctx, tenant, id)
	return progress, err
}

func (s *Store) progress(ctx context.Context, tenant string, id job.ID) (workflow.WorkflowEvent, string, error) {
	type row struct {
		Tenant, Version string
		Status          workflow.Status
		Error           *string
	}
	var found []row
	var steps []workflow.StepState
	// In this order, the steps are at least as new as the status.
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT tenant, `+progressVersionSQL+`, status, `+shownErrorSQL+` FROM queueflow.workflows w WHERE id = $1`, uuidOf(id)).
			Query(collect(&found, pgx.RowToStructByPos[row]))
		b.Queue(`SELECT `+stepStateColumns+` FROM queueflow.step_states WHERE workflow_id = $1 ORDER BY number`, uuidOf(id)).
			Query(collect(&steps, pgx.RowToStructByPos[workflow.StepState]))
	})
	w, err := owned(found, err, "workflow", id, func(r row) bool { return r.Tenant == tenant })
	if err != nil {
		return workflow.WorkflowEvent{}, "", err
	}
	return workflow.WorkflowEvent{WorkflowID: id, Status: w.Status, Error: w.Error, Steps: steps}, w.Version, nil
}

// WatchWorkflow follows the progress of one of the tenant's workflows. The caller must Close the Watch.
func (s *Store) WatchWorkflow(tenant string, id job.ID) *Watch[workflow.WorkflowEvent] {
	w := &Watch[workflow.WorkflowEvent]{read: func(ctx context.Context) (workflow.WorkflowEvent, string, error) {
		return s.progress(ctx, tenant, id)
	}}
	s.flowWatchers.add(id, &w.watcher)
	return w
}

func (s *Store) progressVersions(ctx context.Context, ids []job.ID) (map[job.ID]string, error) {
	return s.versions(ctx, `SELECT id, `+progressVersionSQL+` FROM queueflow.workflows w WHERE id = ANY ($1)`, ids)
}
