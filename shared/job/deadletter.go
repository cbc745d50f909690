package job

import (
	"cmp"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

// DeadLetter records a job that failed for good.
type DeadLetter struct {
	ID          int64      `json:"id"`
	JobID       ID         `json:"job_id"`
	Queue       string     `json:"queue_name,omitzero"`
	Task        string     `json:"task_name,omitzero"`
	Reason      string     `json:"reason"`
	Error       string     `json:"error_message,omitzero"`
	Tenant      string     `json:"tenant_id,omitzero"`
	CreatedAt   time.Time  `json:"created_at"`
	ReplayedAt  *time.Time `json:"replayed_at,omitzero"`
	ReplayJobID *ID        `json:"replay_job_id,omitzero"`
}

// LetterGroup counts the dead letters that share a task and an error.
type LetterGroup struct {
	Task     string    `json:"task_name"`
	Error    string    `json:"error_message"`
	Count    int       `json:"count"`
	OldestAt time.Time `json:"oldest_at"`
	NewestAt time.Time `json:"newest_at"`
}

// Cause chooses dead letters by how their jobs failed.
type Cause struct {
	Reason        *string `json:"reason,omitzero" enum:"max_attempts_exceeded,non_retryable,handler_not_found"`
	ErrorContains *string `json:"error_contains,omitzero" doc:"Literal text, in any case."`
	ErrorEquals   *string `json:"error_equals,omitzero" doc:"The whole error, exactly as a group shows it."`
}

// LetterFilter chooses a tenant's dead letters. Its times are those of the letters, not of their jobs.
type LetterFilter struct {
	Filter
	Cause
}

// Check refuses what no dead letter could have.
func (f *LetterFilter) Check() error {
	return cmp.Or(f.Filter.Check(), checkIfSet(checkReason, "reason", f.Reason),
		checkIfSet(CheckSearch, "error_contains", f.ErrorContains), checkIfSet(checkStorable, "error_equals", f.ErrorEquals))
}

func checkReason(field, reason string) error {
	switch reason {
	case "max_attempts_exceeded", "non_retryable", "handler_not_found":
		return nil
	}
	return fault.Invalidf("%s must be max_attempts_exceeded, non_retryable or handler_not_found", field)
}
