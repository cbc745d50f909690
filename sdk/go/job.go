package queueflow

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Status is where a job stands.
type Status string

// The statuses of a job. The last three are final.
const (
	StatusPending   Status = "pending"
	StatusRunning   Status = "running"
	StatusRetrying  Status = "retrying"
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusCancelled Status = "cancelled"
)

// Final reports whether a job with this status will never run again.
func (s Status) Final() bool {
	return s == StatusCompleted || s == StatusFailed || s == StatusCancelled
}

// Backoff is how the delay grows from one retry to the next.
type Backoff string

// The ways to back off.
const (
	BackoffFixed       Backoff = "fixed"
	BackoffLinear      Backoff = "linear"
	BackoffExponential Backoff = "exponential"
)

// Job is a job as the server last described it. The time of something that has
// not happened is zero. Payload, Result and Metadata are raw JSON objects. For
// its key, tags and the like, see [Job.Extras].
type Job struct {
	ID             string         `json:"id"`
	Queue          string         `json:"queue_name"`
	Task           string         `json:"task_name"`
	Payload        jsontext.Value `json:"payload"`
	Config         JobConfig      `json:"config"`
	Status         Status         `json:"status"`
	CreatedAt      time.Time      `json:"created_at"`
	ScheduledAt    time.Time      `json:"scheduled_at"`
	StartedAt      time.Time      `json:"started_at,omitzero"`
	CompletedAt    time.Time      `json:"completed_at,omitzero"`
	DeliveryCount  int            `json:"delivery_count"` // 1 during the first attempt
	RetryCount     int            `json:"retry_count"`    // reported failures that led to a retry
	Error          string         `json:"error_message,omitzero"`
	NextRetryAt    time.Time      `json:"next_retry_at,omitzero"`
	Result         jsontext.Value `json:"result,omitzero"`
	Metadata       jsontext.Value `json:"metadata"`
	Tenant         string         `json:"tenant_id,omitzero"`
	IdempotencyKey string         `json:"idempotency_key,omitzero"`
	WorkflowID     string         `json:"workflow_id,omitzero"`
	WorkflowStep   string         `json:"workflow_step_id,omitzero"` // the step's name
}

// JobConfig is a job's settings, with the server's defaults filled in.
type JobConfig struct {
	MaxRetries        int     `json:"max_retries"`
	RetryDelaySecs    int     `json:"retry_delay_secs"`
	RetryMaxDelaySecs int     `json:"retry_max_delay_secs"`
	Backoff           Backoff `json:"retry_backoff"`
	Jitter            float64 `json:"jitter_factor"`
	TimeoutSecs       int     `json:"timeout_secs"`
	Priority          int32   `json:"priority"`
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	OutcomeRunning   Outcome = "running"
	OutcomeCompleted Outcome = "completed"
	OutcomeFailed    Outcome = "failed"
	OutcomeExpired   Outcome = "expired"  // the worker stopped heartbeating
	OutcomeReleased  Outcome = "released" // handed back or snoozed, at no cost
	OutcomeCancelled Outcome = "cancelled"
)

// Attempt is one delivery of a job to a worker.
type Attempt struct {
	Number    int       `json:"number"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Outcome   Outcome   `json:"outcome"`
	Error     string    `json:"error,omitzero"`
	Logs      []string  `json:"logs,omitzero"` // see [Logf]
}
