package queueflow

import (
	"context"
	"time"
)

// Queues reads, limits and pauses the tenant's queues.
type Queues struct {
	api *transport
}

// QueueState says whether a queue is paused and how much work it has.
type QueueState struct {
	Name    string `json:"queue"`
	Paused  bool   `json:"paused"`
	Pending int    `json:"pending"` // due now
	Running int    `json:"running"`
}

// QueueStats is a queue's entry in [Queues.List].
type QueueStats struct {
	QueueState
	Scheduled            int `json:"scheduled"` // due later
	OldestPendingAgeSecs int `json:"oldest_pending_age_secs,omitzero"`
}

// List returns the queues that the tenant has used, sorted by name.
func (q *Queues) List(ctx context.Context) ([]QueueStats, error) {
	answer, err := call[struct {
		Queues []QueueStats `json:"queues"`
	}](ctx, q.api, get(apiPrefix+"/queues"))
	return answer.Queues, err
}

// Pause stops the tenant's jobs on a queue from being claimed. Enqueues and running jobs carry on.
func (q *Queues) Pause(ctx context.Context, queue string) (QueueState, error) {
	return q.control(ctx, queue, "/pause", nil)
}

// PauseUntil is [Queues.Pause], but the queue resumes by itself.
func (q *Queues) PauseUntil(ctx context.Context, queue string, until time.Time) (QueueState, error) {
	return q.control(ctx, queue, "/pause", map[string]time.Time{"until": until})
}

// Resume undoes [Queues.Pause].
func (q *Queues) Resume(ctx context.Context, queue string) (QueueState, error) {
	return q.control(ctx, queue, "/resume", nil)
}

func (q *Queues) control(ctx context.Context, queue, action string, body any) (QueueState, error) {
	req := post(resource("/queues", queue)+action, body)
	req.repeatable = true
	return call[QueueState](ctx, q.api, req)
}
