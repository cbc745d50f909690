package store

import (
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// The rows of flowWrites, each with the statement that writes it. Times are set here, by the
// database's clock. An update goes to the address that its row was loaded from: the family's lock
// keeps the row there, and the planner has no other way to it.

type newFlowRow struct {
	*flow
	size int
}

var insertFlowsSQL = `
INSERT INTO queueflow.workflows
SELECT id, root_id, now, CASE WHEN status <> 'running' THEN now END, now + timeout_secs * interval '1 second',
       tenant, name, default_queue, metadata, extras::jsonb, timeout_secs, step_count, size, idempotency_key,
       parent_id, parent_step, parent_step_name, parent_run, 1,
       status, retries, open, succeeded, skipped, error, error_step, context_seq, context_bytes
FROM (SELECT *, clock_timestamp() AS now FROM ` + rowsSQL(`
	id uuid, root_id uuid, tenant text, name text, default_queue text, metadata text, extras text,
	timeout_secs integer, step_count integer, size integer, idempotency_key text,
	parent_id uuid, parent_step integer, parent_step_name text, parent_run integer,
	status text, retries integer, open integer, succeeded integer, skipped integer,
	error text, error_step integer, context_seq bigint, context_bytes integer`) + ` w) w`

func (r newFlowRow) addTo(c *columns) {
	s := &r.result
	c.add(r.ID, r.RootID, r.Tenant, r.definition.Name, r.DefaultQueue, string(r.definition.Metadata), jsonOf(&r.Extras),
		r.TimeoutSecs, r.StepCount, int32(r.size), textOf(r.IdempotencyKey),
		r.ParentID, r.ParentStep, textOf(r.ParentStepName), r.ParentRun,
		string(s.Status), s.Retries, s.Open, s.Succeeded, s.Skipped, s.Error, s.ErrorStep, s.ContextSeq, s.ContextBytes)
}

type changedFlowRow struct{ *flow }

var updateFlowsSQL = `
UPDATE queueflow.workflows w
SET version = w.version + 1, status = u.status, retries = u.retries, open = u.open, succeeded = u.succeeded,
    skipped = u.skipped, error = u.error, error_step = u.error_step, context_seq = u.context_seq, context_bytes = u.context_bytes,
    completed_at = CASE WHEN u.status <> 'running' THEN clock_timestamp() END,
    deadline_at = CASE WHEN u.retries = w.retries THEN w.deadline_at ELSE clock_timestamp() + w.timeout_secs * interval '1 second' END
FROM ` + rowsSQL(`
	address tid, status text, retries integer, open integer, succeeded integer, skipped integer,
	error text, error_step integer, context_seq bigint, context_bytes integer`) + ` u
WHERE w.ctid = u.address`

func (r changedFlowRow) addTo(c *columns) {
	s := &r.result
	c.add(r.address, string(s.Status), s.Retries, s.Open, s.Succeeded, s.Skipped, s.Error, s.ErrorStep, s.ContextSeq, s.ContextBytes)
}

type newStepRow struct {
	workflowID job.ID
	*workflow.Node
	definition string
}

var insertStepsSQL = `
INSERT INTO queueflow.steps
SELECT workflow_id, CASE WHEN started THEN clock_timestamp() END, CASE WHEN status <> 'pending' THEN clock_timestamp() END,
       number, run, waiting, started, passed, job_id, child_id, name, status, error, items::json, signal, dependents::integer[], definition
FROM ` + rowsSQL(`
	workflow_id uuid, number integer, name text, signal text, dependents text, definition text,
	run integer, waiting integer, started boolean, passed boolean, job_id uuid, child_id uuid, status text, error text, items text`) + ` s`

func (r newStepRow) addTo(c *columns) {
	var signal pgtype.Text
	if name := r.Plan.Step.Signal; name != nil {
		signal = textOf(*name)
	}
	c.add(r.workflowID, r.Number, r.Name, signal, arrayText(r.Plan.Dependents), r.definition,
		r.Run, r.Waiting, r.Started, r.Passed, r.JobID, r.ChildID, string(r.Status), r.Error, itemsOf(r.Node))
}

// arrayText lets arrays of different lengths be the elements of one.
func arrayText(numbers []int32) string {
	text := []byte{'{'}
	for i, number := range numbers {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(number), 10)
	}
	return string(append(text, '}'))
}

func itemsOf(node *workflow.Node) pgtype.Text {
	if node.Items == nil {
		return pgtype.Text{}
	}
	return jsonOf(node.Items)
}

type changedStepRow struct {
	address pgtype.TID
	*workflow.Node
}

var updateStepsSQL = `
UPDATE queueflow.steps s
SET run = u.run, waiting = u.waiting, started = u.started, passed = u.passed, job_id = u.job_id, child_id = u.child_id,
    status = u.status, error = u.error, items = u.items::json,
    started_at = CASE WHEN u.started THEN coalesce(CASE WHEN s.run = u.run THEN s.started_at END, clock_timestamp()) END,
    completed_at = CASE WHEN u.status <> 'pending' THEN clock_timestamp() END
FROM ` + rowsSQL(`
	address tid, run integer, waiting integer, started boolean, passed boolean, job_id uuid, child_id uuid, status text, error text, items text`) + ` u
WHERE s.ctid = u.address`

func (r changedStepRow) addTo(c *columns) {
	c.add(r.address, r.Run, r.Waiting, r.Started, r.Passed, r.JobID, r.ChildID, string(r.Status), r.Error, itemsOf(r.Node))
}

var stopStepsSQL = `
SELECT * FROM queueflow.cancel_jobs(ARRAY(
	SELECT j.id FROM ` + rowsSQL(`workflow_id uuid, number integer, run integer`) + ` s, queueflow.jobs_of_step(s.workflow_id, s.number, s.run) j
), '{pending,retrying,running}', $4)`

type partRow struct {
	workflowID job.ID
	workflow.Part
}

var insertPartsSQL = `INSERT INTO queueflow.context_parts ` + rowsSQL(`workflow_id uuid, seq bigint, members text`)

func (r partRow) addTo(c *columns) { c.add(r.workflowID, r.Seq, string(r.Object[1:len(r.Object)-1])) }

type noteRow struct {
	RootID, WorkflowID, Subject job.ID
	Kind                        workflow.Kind
	Step, Run, DelaySecs        int32
	Item                        *int32
	Reason                      string
}

var insertNotesSQL = `
INSERT INTO queueflow.notes (due, root_id, workflow_id, kind, step, run, item, subject, reason)
SELECT clock_timestamp() + delay_secs * interval '1 second', root_id, workflow_id, kind, step, run, item, subject, reason
FROM ` + rowsSQL(`
	delay_secs integer, root_id uuid, workflow_id uuid, kind text, step integer, run integer, item integer, subject uuid, reason text`) + ` n`

func (r noteRow) addTo(c *columns) {
	c.add(r.DelaySecs, r.RootID, r.WorkflowID, string(r.Kind), r.Step, r.Run, r.Item, r.Subject, textOf(r.Reason))
}

var insertFlowCountsSQL = `
INSERT INTO queueflow.count_deltas (queue, tenant, running, completed, failed, cancelled)
SELECT '', * FROM ` + rowsSQL(`tenant text, running integer, completed integer, failed integer, cancelled integer`) + ` c`

func (r *flowCounts) addTo(c *columns) {
	c.add(r.Tenant, r.Running, r.Completed, r.Failed, r.Cancelled)
}
