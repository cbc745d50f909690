package queueflow

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// longPoll is how long the server is asked to hold a request that waits.
const longPoll = 20 * time.Second

// Jobs creates, reads and acts on the tenant's jobs.
type Jobs struct {
	api     *transport
	grouper *grouper
}

// JobFilter selects jobs. The zero value selects all.
type JobFilter struct {
	Queue          string    `json:"queue,omitzero"`
	Task           string    `json:"task_name,omitzero"`
	Status         Status    `json:"status,omitzero"`
	Key            string    `json:"key,omitzero"`
	Tag            string    `json:"tag,omitzero"`
	WorkflowID     string    `json:"workflow_id,omitzero"`
	IdempotencyKey string    `json:"idempotency_key,omitzero"`
	CreatedAfter   time.Time `json:"created_after,omitzero"`  // inclusive
	CreatedBefore  time.Time `json:"created_before,omitzero"` // exclusive
}

// Get returns a job.
func (j *Jobs) Get(ctx context.Context, id string) (*Job, error) {
	return call[*Job](ctx, j.api, get(resource("/jobs", id)))
}

// List yields the matching jobs, fetching pages as they are needed. An error ends the sequence.
func (j *Jobs) List(ctx context.Context, filter JobFilter, order Order) iter.Seq2[*Job, error] {
	return list(ctx, j.api, "/jobs", filter, order, func(p *page) []*Job { return p.Jobs })
}

// Count returns how many jobs match.
func (j *Jobs) Count(ctx context.Context, filter JobFilter) (int, error) {
	return count(ctx, j.api, "/jobs", filter)
}

// Attempts returns a job's deliveries, oldest first.
func (j *Jobs) Attempts(ctx context.Context, id string) ([]Attempt, error) {
	answer, err := j.History(ctx, id)
	return answer.Attempts, err
}

// Progress returns the last value that a job's handler gave to [Progress], as JSON, or nil.
func (j *Jobs) Progress(ctx context.Context, id string) (jsontext.Value, error) {
	answer, err := j.History(ctx, id)
	return answer.Progress, err
}

// History is a job's deliveries, and the last progress that any of them gave.
type History struct {
	Attempts []Attempt      `json:"attempts"`
	Progress jsontext.Value `json:"progress,omitzero"`
}

// History is [Jobs.Attempts] and [Jobs.Progress] in one request.
func (j *Jobs) History(ctx context.Context, id string) (History, error) {
	return call[History](ctx, j.api, get(resource("/jobs", id)+"/attempts"))
}

// Wait returns the job once its status is final. A job that failed or was
// cancelled is not an error: look at its Status.
func (j *Jobs) Wait(ctx context.Context, id string) (*Job, error) {
	req := get(fmt.Sprintf("%s/wait?wait_secs=%d", resource("/jobs", id), wholeSeconds(longPoll)))
	req.wait = longPoll
	for {
		job, err := call[*Job](ctx, j.api, req)
		if err != nil || job.Status.Final() {
			return job, err
		}
	}
}

// Watch yields the job as it stands and again whenever its status changes,
// until the status is final. A short-lived status may be missed. A broken
// stream is reopened; an error ends the sequence.
func (j *Jobs) Watch(ctx context.Context, id string) iter.Seq2[*Job, error] {
	return watch(ctx, j.api, resource("/jobs", id),
		func(a, b *Job) bool { return a.Status == b.Status && a.DeliveryCount == b.DeliveryCount },
		func(job *Job) bool { return job.Status.Final() })
}

// Cancel cancels a job, or returns [ErrConflict] if it has already ended. A
// worker that is running it finds out at its next heartbeat.
func (j *Jobs) Cancel(ctx context.Context, id string) error {
	return j.api.do(ctx, post(resource("/jobs", id)+"/cancel", nil))
}

// CancelMany cancels up to limit unfinished jobs that match, oldest first, and
// returns how many. The server caps limit at its batch size, 1000 by default.
func (j *Jobs) CancelMany(ctx context.Context, filter JobFilter, limit int) (int, error) {
	answer, err := bulk[struct {
		Cancelled int `json:"cancelled"`
	}](ctx, j.api, "/jobs/cancel", filter, limit)
	return answer.Cancelled, err
}

// Promote makes a job that is delayed, or waiting for a retry, due now.
func (j *Jobs) Promote(ctx context.Context, id string) error {
	return j.api.do(ctx, post(resource("/jobs", id)+"/promote", nil))
}

// Delete removes a job with its attempts, logs and dead letter. It returns
// [ErrConflict] if the job has not ended, or is a step: see [Workflows.Delete].
func (j *Jobs) Delete(ctx context.Context, id string) error {
	return j.api.do(ctx, remove(resource("/jobs", id)))
}

// DeleteMany removes up to limit finished jobs that match, leaving out workflow
// steps, and returns how many. The server refuses an empty filter, and caps limit
// at its batch size.
func (j *Jobs) DeleteMany(ctx context.Context, filter JobFilter, limit int) (int, error) {
	answer, err := bulk[struct {
		Deleted int `json:"deleted"`
	}](ctx, j.api, "/jobs/delete", filter, limit)
	return answer.Deleted, err
}
