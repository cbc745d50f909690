package queueflow

import (
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"
)

// DeadLetters reads and replays the jobs that failed for good.
type DeadLetters struct {
	api *transport
}

// Reason is why a job became a dead letter.
type Reason string

// The reasons for a dead letter.
const (
	ReasonMaxAttempts     Reason = "max_attempts_exceeded"
	ReasonNonRetryable    Reason = "non_retryable"
	ReasonHandlerNotFound Reason = "handler_not_found"
)

// DeadLetter records a job that failed for good.
type DeadLetter struct {
	ID          int64     `json:"id"`
	JobID       string    `json:"job_id"`
	Queue       string    `json:"queue_name,omitzero"`
	Task        string    `json:"task_name,omitzero"`
	Reason      Reason    `json:"reason"`
	Error       string    `json:"error_message,omitzero"`
	Tenant      string    `json:"tenant_id,omitzero"`
	CreatedAt   time.Time `json:"created_at"`
	ReplayedAt  time.Time `json:"replayed_at,omitzero"`
	ReplayJobID string    `json:"replay_job_id,omitzero"`
}

// DeadLetterFilter selects dead letters. The zero value selects all.
type DeadLetterFilter struct {
	Queue          string    `json:"queue,omitzero"`
	Task           string    `json:"task_name,omitzero"`
	Key            string    `json:"key,omitzero"`
	Tag            string    `json:"tag,omitzero"`
	WorkflowID     string    `json:"workflow_id,omitzero"`
	IdempotencyKey string    `json:"idempotency_key,omitzero"`
	Reason         Reason    `json:"reason,omitzero"`
	ErrorContains  string    `json:"error_contains,omitzero"`
	ErrorEquals    string    `json:"error_equals,omitzero"`   // the whole error, as a group has it
	Replayed       *bool     `json:"replayed,omitzero"`       // nil means either
	CreatedAfter   time.Time `json:"created_after,omitzero"`  // inclusive
	CreatedBefore  time.Time `json:"created_before,omitzero"` // exclusive
}

// Replay is what became of one dead letter in [DeadLetters.ReplayMany]: a new job, or an error.
type Replay struct {
	DeadLetterID int64  `json:"dead_letter_id"`
	JobID        string `json:"job_id,omitzero"`
	Error        string `json:"error,omitzero"`
}

// DeadLetterGroup counts the dead letters with one task and one error.
type DeadLetterGroup struct {
	Task     string    `json:"task_name"`
	Error    string    `json:"error_message"`
	Count    int       `json:"count"`
	OldestAt time.Time `json:"oldest_at"`
	NewestAt time.Time `json:"newest_at"`
}

// Get returns a dead letter.
func (d *DeadLetters) Get(ctx context.Context, id int64) (*DeadLetter, error) {
	return call[*DeadLetter](ctx, d.api, get(deadLetterPath(id)))
}

// List yields the matching dead letters, fetching pages as they are needed. An error ends the sequence.
func (d *DeadLetters) List(ctx context.Context, filter DeadLetterFilter, order Order) iter.Seq2[*DeadLetter, error] {
	return list(ctx, d.api, "/dlq", filter, order, func(p *page) []*DeadLetter { return p.DeadLetters })
}

// Count returns how many dead letters match.
func (d *DeadLetters) Count(ctx context.Context, filter DeadLetterFilter) (int, error) {
	return count(ctx, d.api, "/dlq", filter)
}

// Groups returns the largest groups of the matching dead letters, and whether
// any were left out. Here a nil Replayed means false.
func (d *DeadLetters) Groups(ctx context.Context, filter DeadLetterFilter) (groups []DeadLetterGroup, more bool, err error) {
	answer, err := search[struct {
		Groups []DeadLetterGroup `json:"groups"`
		More   bool              `json:"has_more"`
	}](ctx, d.api, "/dlq/groups", filter, url.Values{})
	return answer.Groups, answer.More, err
}

// Delete removes a dead letter with its job. That frees a key that [FIFOHold] has blocked.
func (d *DeadLetters) Delete(ctx context.Context, id int64) error {
	return d.api.do(ctx, remove(deadLetterPath(id)))
}

// Replay enqueues a copy of a dead letter's job and returns the copy's id. A
// dead letter replays once; after that the error is [ErrConflict]. The copy of
// a step's job does not advance its workflow: use [Workflows.Retry] for that.
func (d *DeadLetters) Replay(ctx context.Context, id int64) (string, error) {
	answer, err := call[Replay](ctx, d.api, post(deadLetterPath(id)+"/replay", nil))
	return answer.JobID, err
}

// ReplayMany replays up to limit dead letters that match and have not been
// replayed, oldest first, leaving out workflow steps. The server caps limit at
// its batch size, 1000 by default.
func (d *DeadLetters) ReplayMany(ctx context.Context, filter DeadLetterFilter, limit int) ([]Replay, error) {
	return d.ReplaySpread(ctx, filter, limit, 0)
}

// ReplaySpread is [DeadLetters.ReplayMany] with the new jobs' times spread over
// a period, so that they do not swamp what has just recovered.
func (d *DeadLetters) ReplaySpread(ctx context.Context, filter DeadLetterFilter, limit int, period time.Duration) ([]Replay, error) {
	if filter.Replayed != nil && *filter.Replayed {
		return nil, invalidf("a dead letter replays only once, so Replayed cannot be true")
	}
	filter.Replayed = nil // implied by the route, which has no such field
	body := struct {
		DeadLetterFilter
		SpreadSecs int `json:"spread_secs,omitzero"`
	}{filter, wholeSeconds(period)}
	answer, err := bulk[struct {
		Results []Replay `json:"results"`
	}](ctx, d.api, "/dlq/replay", body, limit)
	return answer.Results, err
}

func deadLetterPath(id int64) string {
	return resource("/dlq", strconv.FormatInt(id, 10))
}
