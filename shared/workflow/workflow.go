// Package workflow holds the types and rules of workflows. It does no I/O and reads no clock:
// Advance is the one function that says what follows from anything that happens to a workflow.
package workflow

import (
	"time"

	"github.com/queueflow/queueflow/shared/job"
)

// Status is where a workflow is in its life.
type Status string

// The statuses of a workflow. Created is never stored, since creating a workflow starts it.
const (
	Created         Status = "created"
	Running         Status = "running"
	Completed       Status = "completed"
	Failed          Status = "failed"
	PartiallyFailed Status = "partially_failed"
	Cancelled       Status = "cancelled"
)

// Statuses are those that a stored workflow can have.
var Statuses = []Status{Running, Completed, Failed, PartiallyFailed, Cancelled}

// Final reports whether only a retry could change a workflow with this status.
func (s Status) Final() bool { return s != Created && s != Running }

// StepStatus is where a step is in its life.
type StepStatus string

// The statuses of a step. StepRunning is never stored: it is a pending step whose work has begun.
const (
	StepPending   StepStatus = "pending"
	StepRunning   StepStatus = "running"
	StepCompleted StepStatus = "completed"
	StepFailed    StepStatus = "failed"
	StepCancelled StepStatus = "cancelled"
	StepSkipped   StepStatus = "skipped"
)

// Policy says what a step's failure does.
type Policy string

// The failure policies.
const (
	Halt     Policy = "halt"
	Skip     Policy = "skip"
	Continue Policy = "continue"
)

// Workflow is a workflow as the API shows it.
type Workflow struct {
	ID             job.ID     `json:"id"`
	Name           string     `json:"name"`
	Steps          []Step     `json:"steps"`
	Status         Status     `json:"status" enum:"created,running,completed,failed,partially_failed,cancelled"`
	CreatedAt      time.Time  `json:"created_at"`
	StartedAt      time.Time  `json:"started_at,omitzero"`
	CompletedAt    *time.Time `json:"completed_at,omitzero"`
	Context        job.Object `json:"context"`
	Metadata       job.Object `json:"metadata"`
	Tenant         string     `json:"tenant_id,omitzero"`
	RetryCount     int32      `json:"retry_count"`
	Error          *string    `json:"error_message,omitzero"`
	TimeoutSecs    *int32     `json:"timeout_secs,omitzero"`
	DeadlineAt     *time.Time `json:"deadline_at,omitzero"`
	ParentID       *job.ID    `json:"parent_workflow_id,omitzero"`
	ParentStepName *string    `json:"parent_step_name,omitzero"`
}

// StepState is how far a step has got, as the API shows it.
type StepState struct {
	Name        string          `json:"name"`
	Status      StepStatus      `json:"status" enum:"pending,running,completed,failed,cancelled,skipped"`
	JobID       *job.ID         `json:"job_id,omitzero"`
	Error       *string         `json:"error,omitzero"`
	StartedAt   *time.Time      `json:"started_at,omitzero"`
	CompletedAt *time.Time      `json:"completed_at,omitzero"`
	ChildID     *job.ID         `json:"child_workflow_id,omitzero"`
	FanOut      *FanOutProgress `json:"fan_out,omitzero"`
}

// FanOutProgress counts a fan-out's items.
type FanOutProgress struct {
	Total     int32 `json:"total"`
	Completed int32 `json:"completed"`
	Failed    int32 `json:"failed"`
}

// WorkflowEvent is a workflow's state, as its stream sends it. The name is the API's.
type WorkflowEvent struct {
	WorkflowID job.ID      `json:"workflow_id"`
	Status     Status      `json:"status" enum:"created,running,completed,failed,partially_failed,cancelled"`
	Error      *string     `json:"error_message,omitzero"`
	Steps      []StepState `json:"steps"`
}
