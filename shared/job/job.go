// Package job holds the types and rules of jobs. It does no I/O.
package job

import "time"

// Status is where a job is in its life.
type Status string

// The statuses of a job. The last three are final.
const (
	Pending   Status = "pending"
	Retrying  Status = "retrying"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Statuses are all of them.
var Statuses = []Status{Pending, Retrying, Running, Completed, Failed, Cancelled}

// LiveStatuses are the statuses that are not final.
var LiveStatuses = []Status{Pending, Retrying, Running}

// Final reports whether a job with this status will never change again.
func (s Status) Final() bool { return s == Completed || s == Failed || s == Cancelled }

// Job is a job as the API shows it. Clients reject fields that they do not know, so anything new
// goes under metadata.queueflow.
type Job struct {
	ID             ID        `json:"id"`
	Queue          string    `json:"queue_name"`
	Task           string    `json:"task_name"`
	Payload        Object    `json:"payload"`
	Config         Config    `json:"config"`
	Status         Status    `json:"status" enum:"pending,running,retrying,completed,failed,cancelled"`
	CreatedAt      time.Time `json:"created_at"`
	ScheduledAt    time.Time `json:"scheduled_at"`
	StartedAt      time.Time `json:"started_at,omitzero"`
	CompletedAt    time.Time `json:"completed_at,omitzero"`
	DeliveryCount  int32     `json:"delivery_count"`
	RetryCount     int32     `json:"retry_count"`
	Error          *string   `json:"error_message,omitzero"`
	NextRetryAt    time.Time `json:"next_retry_at,omitzero"`
	WorkflowID     ID        `json:"workflow_id,omitzero"`
	StepName       string    `json:"workflow_step_id,omitzero" doc:"The step's name."`
	Result         Object    `json:"result,omitzero"`
	Metadata       Object    `json:"metadata"`
	Tenant         string    `json:"tenant_id,omitzero"`
	IdempotencyKey string    `json:"idempotency_key,omitzero"`

	Step *StepLink `json:"-"`
}

// StepLink ties a job to the workflow step that it runs. It is stored with the job as JSON.
type StepLink struct {
	WorkflowID   ID     `json:"workflow_id"`
	RootID       ID     `json:"root_id"` // the top of the workflow's family
	Number       int32  `json:"number"`
	Name         string `json:"name"`
	Run          int32  `json:"run"`
	Item         *int32 `json:"item,omitzero"`
	ContextSeq   int64  `json:"context_seq,omitzero"`
	ContextBytes int32  `json:"context_bytes,omitzero"` // 0: the job has no _context
}

// Lease is a job in the hands of a worker.
type Lease struct {
	Job   Job `json:"job"`
	Token ID  `json:"lease_token"`
}

// Attempt is one delivery of a job.
type Attempt struct {
	Number    int        `json:"number"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at,omitzero"`
	Outcome   string     `json:"outcome" enum:"running,completed,failed,expired,released,cancelled"`
	Error     *string    `json:"error,omitzero"`
	Logs      []string   `json:"logs,omitempty"`
}

// History is what has happened to a job in workers' hands.
type History struct {
	Attempts []Attempt `json:"attempts"`
	Progress Any       `json:"progress,omitzero" doc:"The latest that any attempt reported."`
}

// Event is one change of a job's status, in its queue's feed.
type Event struct {
	ID     int64     `json:"id"`
	JobID  ID        `json:"job_id"`
	Task   string    `json:"task_name"`
	Status Status    `json:"status" enum:"pending,running,retrying,completed,failed,cancelled"`
	At     time.Time `json:"at"`
}
