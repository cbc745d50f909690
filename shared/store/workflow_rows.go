package store

import (
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// The statements that write flowWrites. Times are set here, by the database's clock. An update
// finds its rows first and joins on their addresses, which leaves the planner no other way.

const insertFlowsSQL = `
INSERT INTO queueflow.workflows
SELECT id, root_id, now, CASE WHEN status <> 'running' THEN now END, now + timeout_secs * interval '1 second',
       tenant, name, default_queue, metadata, extras, timeout_secs, step_count, size, idempotency_key,
       parent_id, parent_step, parent_step_name, parent_run, 1,
       status, retries, open, succeeded, skipped, error, error_step, context_seq, context_bytes
FROM (SELECT *, clock_timestamp() AS now FROM json_populate_recordset(NULL::queueflow.workflows, $1::json)) w`

const updateFlowsSQL = `
UPDATE queueflow.workflows w
SET version = w.version + 1, status = u.status, retries = u.retries, open = u.open, succeeded = u.succeeded,
    skipped = u.skipped, error = u.error, error_step = u.error_step, context_seq = u.context_seq, context_bytes = u.context_bytes,
    completed_at = CASE WHEN u.status <> 'running' THEN clock_timestamp() END,
    deadline_at = CASE WHEN u.retries = w.retries THEN w.deadline_at ELSE clock_timestamp() + w.timeout_secs * interval '1 second' END
FROM (SELECT *, (SELECT ctid FROM queueflow.workflows WHERE id = u.id) AS address
      FROM json_populate_recordset(NULL::queueflow.workflows, $1::json) u OFFSET 0) u
WHERE w.ctid = u.address`

const insertStepsSQL = `
INSERT INTO queueflow.steps
SELECT workflow_id, CASE WHEN started THEN clock_timestamp() END, CASE WHEN status <> 'pending' THEN clock_timestamp() END,
       number, run, waiting, started, passed, job_id, child_id, name, status, error, items, signal, dependents, definition
FROM json_populate_recordset(NULL::queueflow.steps, $1::json)`

const updateStepsSQL = `
UPDATE queueflow.steps s
SET run = u.run, waiting = u.waiting, started = u.started, passed = u.passed, job_id = u.job_id, child_id = u.child_id,
    status = u.status, error = u.error, items = u.items,
    started_at = CASE WHEN u.started THEN coalesce(CASE WHEN s.run = u.run THEN s.started_at END, clock_timestamp()) END,
    completed_at = CASE WHEN u.status <> 'pending' THEN clock_timestamp() END
FROM (SELECT *, (SELECT ctid FROM queueflow.steps WHERE workflow_id = u.workflow_id AND number = u.number) AS address
      FROM json_populate_recordset(NULL::queueflow.steps, $1::json) u OFFSET 0) u
WHERE s.ctid = u.address`

const insertPartsSQL = `
INSERT INTO queueflow.context_parts SELECT * FROM json_populate_recordset(NULL::queueflow.context_parts, $1::json)`

const insertNotesSQL = `
INSERT INTO queueflow.notes (due, root_id, workflow_id, kind, step, run, item, subject, reason)
SELECT clock_timestamp() + delay_secs * interval '1 second', root_id, workflow_id, kind, step, run, item, subject, reason
FROM json_to_recordset($1::json) AS n (
	root_id uuid, workflow_id uuid, kind text, step integer, run integer, item integer, subject uuid, reason text, delay_secs integer)`

const insertFlowCountsSQL = `
INSERT INTO queueflow.count_deltas (tenant, queue, running, completed, failed, cancelled)
SELECT tenant, '', running, completed, failed, cancelled FROM json_populate_recordset(NULL::queueflow.count_deltas, $1::json)`

const stopStepsSQL = `
SELECT * FROM queueflow.cancel_jobs(ARRAY(
	SELECT j.id FROM json_to_recordset($1::json) AS s (workflow_id uuid, number integer, run integer),
	     queueflow.jobs_of_step(s.workflow_id, s.number, s.run) j
), '{pending,retrying,running}', $2)`

type flowRow struct {
	ID job.ID `json:"id"`
	workflow.State
}

type newFlowRow struct {
	Header      flowHeader     `json:",embed"`
	State       workflow.State `json:",embed"`
	Name        string         `json:"name"`
	Metadata    string         `json:"metadata"`
	TimeoutSecs *int32         `json:"timeout_secs"`
	StepCount   int32          `json:"step_count"`
	Size        int            `json:"size"`
}

type nodeRow struct {
	WorkflowID job.ID `json:"workflow_id"`
	*workflow.Node
}

type newStepRow struct {
	Row        nodeRow `json:",embed"`
	Signal     *string `json:"signal,omitzero"`
	Dependents []int32 `json:"dependents"`
	Definition string  `json:"definition"`
}

type partRow struct {
	WorkflowID job.ID `json:"workflow_id"`
	Seq        int64  `json:"seq"`
	Members    string `json:"members"`
}

type noteRow struct {
	RootID     job.ID        `json:"root_id"`
	WorkflowID job.ID        `json:"workflow_id"`
	Kind       workflow.Kind `json:"kind"`
	Step       int32         `json:"step"`
	Run        int32         `json:"run"`
	Item       *int32        `json:"item,omitzero"`
	Reason     string        `json:"reason,omitzero"`
	Subject    job.ID        `json:"subject,omitzero"`
	DelaySecs  int32         `json:"delay_secs"`
}
