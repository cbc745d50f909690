package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// WorkflowSummary is a workflow without its steps and context.
type WorkflowSummary struct {
	ID                      job.ID
	Tenant, Name            string
	Status                  workflow.Status
	Error                   *string
	CreatedAt               time.Time
	CompletedAt, DeadlineAt *time.Time
	Steps, Open, Succeeded  int32
	Retries                 int32
	ParentID                *job.ID
}

const workflowSummaryColumns = `w.id, w.tenant, w.name, w.status, ` + shownErrorSQL + `, w.created_at, w.completed_at, w.deadline_at,
	w.step_count, w.open, w.succeeded, w.retries, w.parent_id`

// WorkflowSummaries lists the tenant's workflows that have one of the statuses, newest first.
func (s *Store) WorkflowSummaries(ctx context.Context, tenant string, statuses []workflow.Status, paging Paging) (page Page[WorkflowSummary], err error) {
	rest, _ := paging.rest(spanOf(nil, nil))
	page.Items, err = query(ctx, s, pgx.RowToStructByPos[WorkflowSummary], `
		SELECT w.* FROM (SELECT id AS listed FROM (`+matchingWorkflowsSQL(newestFirst)+`) m) m,
		     LATERAL (SELECT `+workflowSummaryColumns+` FROM queueflow.workflows w WHERE id = m.listed LIMIT 1) w `+newestFirst,
		tenant, namesOf(statuses), rest.from.CreatedAt, uuidOf(rest.from.ID), rest.to.CreatedAt, uuidOf(rest.to.ID), paging.Limit+1)
	page.cut(paging.Limit, len(page.Items), func(w WorkflowSummary) Position { return Position{w.CreatedAt, w.ID} })
	return page, err
}

// Outline is the shape of a workflow. It stays cheap at 10,000 steps, since it reads neither their
// definitions nor their jobs.
type Outline struct {
	WorkflowSummary
	Context job.Object
	Nodes   []OutlineNode // by number
}

// OutlineNode is a step in an Outline. It counts as running from the moment that its job is created.
type OutlineNode struct {
	Name       string
	Status     workflow.StepStatus
	Signal     *string // that it has yet to get
	Dependents []int32
}

const outlineNodesSQL = `
SELECT name, CASE WHEN status = 'pending' AND started THEN 'running' ELSE status END,
       CASE WHEN status = 'pending' THEN signal END, dependents
FROM queueflow.steps WHERE workflow_id = $1 ORDER BY number`

// Outline returns the shape of one of the tenant's workflows.
func (s *Store) Outline(ctx context.Context, tenant string, id job.ID) (Outline, error) {
	var found []WorkflowSummary
	var o Outline
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT `+workflowSummaryColumns+` FROM queueflow.workflows w WHERE id = $1`, uuidOf(id)).
			Query(collect(&found, pgx.RowToStructByPos[WorkflowSummary]))
		b.Queue(`SELECT queueflow.context_at($1, (SELECT context_seq FROM queueflow.workflows WHERE id = $1))`, uuidOf(id)).
			QueryRow(into((*[]byte)(&o.Context)))
		b.Queue(outlineNodesSQL, uuidOf(id)).Query(collect(&o.Nodes, func(row pgx.CollectableRow) (n OutlineNode, err error) {
			err = row.Scan(&n.Name, (*string)(&n.Status), &n.Signal, &n.Dependents)
			return n, err
		}))
	})
	o.WorkflowSummary, err = owned(found, err, "workflow", id, func(w WorkflowSummary) bool { return w.Tenant == tenant })
	if err != nil {
		return Outline{}, err
	}
	o.Context = job.LastWins(o.Context)
	return o, nil
}

// StepDetail is all that is known of one step.
type StepDetail struct {
	Number int32
	workflow.StepState
	Definition workflow.CreateStep
}

// StepDetails returns some steps of an outlined workflow, in the order asked for.
func (s *Store) StepDetails(ctx context.Context, o *Outline, numbers []int32) ([]StepDetail, error) {
	return query(ctx, s, func(row pgx.CollectableRow) (d StepDetail, err error) {
		var definition []byte
		err = row.Scan(&d.Number, &d.Name, &d.Status, &d.JobID, &d.Error, &d.StartedAt, &d.CompletedAt, &d.ChildID, &d.FanOut, &definition)
		if err == nil {
			err = json.Unmarshal(definition, &d.Definition, job.Verbatim)
		}
		return d, err
	}, `SELECT s.* FROM unnest($2::integer[]) wanted, LATERAL (
		SELECT number, `+stepStateColumns+`, definition FROM queueflow.step_states WHERE workflow_id = $1 AND number = wanted LIMIT 1) s`,
		uuidOf(o.ID), numbers)
}
