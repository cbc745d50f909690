package queueflow

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// WorkflowStatus is where a workflow stands.
type WorkflowStatus string

// The statuses of a workflow. The last four are final.
const (
	WorkflowCreated         WorkflowStatus = "created"
	WorkflowRunning         WorkflowStatus = "running"
	WorkflowCompleted       WorkflowStatus = "completed"
	WorkflowFailed          WorkflowStatus = "failed"
	WorkflowPartiallyFailed WorkflowStatus = "partially_failed"
	WorkflowCancelled       WorkflowStatus = "cancelled"
)

// Final reports whether a workflow with this status has ended. Only [Workflows.Retry] resumes one.
func (s WorkflowStatus) Final() bool {
	return s == WorkflowCompleted || s == WorkflowFailed || s == WorkflowPartiallyFailed || s == WorkflowCancelled
}

// Workflow is a workflow as the server last described it. The time of something
// that has not happened is zero. Context and Metadata are raw JSON objects.
type Workflow struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Steps       []Step         `json:"steps"`
	Status      WorkflowStatus `json:"status"`
	CreatedAt   time.Time      `json:"created_at"`
	StartedAt   time.Time      `json:"started_at,omitzero"`
	CompletedAt time.Time      `json:"completed_at,omitzero"`
	Context     jsontext.Value `json:"context"` // what it began with, and each result under its step's name
	Metadata    jsontext.Value `json:"metadata"`
	Tenant      string         `json:"tenant_id,omitzero"`
	RetryCount  int            `json:"retry_count"`
	Error       string         `json:"error_message,omitzero"`
	TimeoutSecs int            `json:"timeout_secs,omitzero"`
	Deadline    time.Time      `json:"deadline_at,omitzero"`
	ParentID    string         `json:"parent_workflow_id,omitzero"`
	ParentStep  string         `json:"parent_step_name,omitzero"`
}

// Step is a step's definition, with the server's defaults filled in. The
// settings of a signal or a sleep are in Metadata, under the key "queueflow".
type Step struct {
	Name      string         `json:"name"`
	Task      string         `json:"task_name"` // empty unless the step runs jobs
	Queue     string         `json:"queue,omitzero"`
	Payload   jsontext.Value `json:"payload"`
	Config    *JobConfig     `json:"config,omitzero"`
	Metadata  jsontext.Value `json:"metadata"`
	DependsOn []string       `json:"depends_on"`
	OnFailure FailurePolicy  `json:"on_failure"`
	When      *Condition     `json:"when,omitzero"`
	FanOut    *FanOut        `json:"fan_out,omitzero"`
	Workflow  jsontext.Value `json:"workflow,omitzero"` // a sub-workflow's definition
}

// StepStatus is where a step stands.
type StepStatus string

// The statuses of a step. The last four are final.
const (
	StepPending   StepStatus = "pending"
	StepRunning   StepStatus = "running"
	StepCompleted StepStatus = "completed"
	StepFailed    StepStatus = "failed"
	StepCancelled StepStatus = "cancelled"
	StepSkipped   StepStatus = "skipped"
)

// StepState is a step's progress.
type StepState struct {
	Name        string         `json:"name"`
	Status      StepStatus     `json:"status"`
	Error       string         `json:"error,omitzero"`
	StartedAt   time.Time      `json:"started_at,omitzero"` // when it was scheduled
	CompletedAt time.Time      `json:"completed_at,omitzero"`
	JobID       string         `json:"job_id,omitzero"` // for a fan-out, its first item's
	ChildID     string         `json:"child_workflow_id,omitzero"`
	FanOut      FanOutProgress `json:"fan_out,omitzero"`
}

// FanOutProgress counts a fan-out's items. Cancelled ones count as failed.
type FanOutProgress struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

// WorkflowEvent is a workflow's progress, as told by [Workflows.Watch].
type WorkflowEvent struct {
	WorkflowID string         `json:"workflow_id"`
	Status     WorkflowStatus `json:"status"`
	Error      string         `json:"error_message,omitzero"`
	Steps      []StepState    `json:"steps"`
}
