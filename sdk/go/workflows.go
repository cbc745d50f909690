package queueflow

import (
	"context"
	"iter"
	"net/url"
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Workflows creates, reads and steers the tenant's workflows.
type Workflows struct {
	api     *transport
	grouper *grouper
}

// WorkflowFilter selects workflows, sub-workflows included. The zero value selects all.
type WorkflowFilter struct {
	Status        WorkflowStatus `json:"status,omitzero"`
	CreatedAfter  time.Time      `json:"created_after,omitzero"`  // inclusive
	CreatedBefore time.Time      `json:"created_before,omitzero"` // exclusive
}

// Create starts a workflow and returns its id once its first steps are scheduled.
//
// Concurrent calls share requests, as those of [Jobs.Enqueue] do. After
// [ErrUnavailable], or if ctx ends first, the workflow may or may not exist;
// give it an IdempotencyKey and the call is safe to repeat.
func (w *Workflows) Create(ctx context.Context, spec WorkflowSpec) (string, error) {
	item, err := spec.encode(traceparentOf(ctx))
	if err != nil {
		return "", err
	}
	created, err := w.grouper.create(ctx, item, spec.IdempotencyKey)
	return created.ID, err
}

// CreateJSON is [Workflows.Create] for a definition that is already spelled as
// the HTTP API takes it. It goes in a request of its own. The idempotency key
// may be empty.
func (w *Workflows) CreateJSON(ctx context.Context, idempotencyKey string, definition jsontext.Value) (string, error) {
	if !fitsHeader(idempotencyKey) {
		return "", invalidf("the idempotency key must not hold control characters")
	}
	req := post(apiPrefix+"/workflows", []byte(definition))
	req.idempotencyKey, req.repeatable = idempotencyKey, isKey(idempotencyKey)
	req.traceparent = traceparentOf(ctx)
	created, err := call[struct {
		ID string `json:"workflow_id"`
	}](ctx, w.api, req)
	return created.ID, err
}

// Get returns a workflow.
func (w *Workflows) Get(ctx context.Context, id string) (*Workflow, error) {
	return call[*Workflow](ctx, w.api, get(workflowPath(id)))
}

// List yields the matching workflows, fetching pages as they are needed. An error ends the sequence.
func (w *Workflows) List(ctx context.Context, filter WorkflowFilter, order Order) iter.Seq2[*Workflow, error] {
	return list(ctx, w.api, "/workflows", filter, order, func(p *page) []*Workflow { return p.Workflows })
}

// Count returns how many workflows match.
func (w *Workflows) Count(ctx context.Context, filter WorkflowFilter) (int, error) {
	return count(ctx, w.api, "/workflows", filter)
}

// Steps returns where each step stands, in the order of their declaration.
func (w *Workflows) Steps(ctx context.Context, id string) ([]StepState, error) {
	answer, err := call[struct {
		Steps []StepState `json:"steps"`
	}](ctx, w.api, get(workflowPath(id)+"/steps"))
	return answer.Steps, err
}

// Diagram returns the workflow's graph as Mermaid text.
func (w *Workflows) Diagram(ctx context.Context, id string) (string, error) {
	answer, err := call[struct {
		Diagram string `json:"diagram"`
	}](ctx, w.api, get(workflowPath(id)+"/diagram"))
	return answer.Diagram, err
}

// Watch yields the workflow's progress as it stands and again whenever it
// changes, until the status is final. A short-lived state may be missed. A
// broken stream is reopened; an error ends the sequence.
func (w *Workflows) Watch(ctx context.Context, id string) iter.Seq2[*WorkflowEvent, error] {
	return watch(ctx, w.api, workflowPath(id),
		func(a, b *WorkflowEvent) bool { return reflect.DeepEqual(a, b) },
		func(event *WorkflowEvent) bool { return event.Status.Final() })
}

// Wait returns the workflow once its status is final. A workflow that failed or
// was cancelled is not an error: look at its Status.
func (w *Workflows) Wait(ctx context.Context, id string) (*Workflow, error) {
	for {
		for _, err := range w.Watch(ctx, id) {
			if err != nil {
				return nil, err
			}
		}
		// It may have been retried since the last event.
		if workflow, err := w.Get(ctx, id); err != nil || workflow.Status.Final() {
			return workflow, err
		}
	}
}

// Cancel cancels a workflow with its unfinished steps, their jobs and their
// sub-workflows. It returns [ErrConflict] if the workflow has already ended.
func (w *Workflows) Cancel(ctx context.Context, id string) error {
	return w.act(ctx, id, "cancel", nil)
}

// Retry resumes a workflow that ended without completing. Steps that succeeded
// keep their results, and the rest run afresh. It returns [ErrConflict] if the
// workflow is running or has completed.
func (w *Workflows) Retry(ctx context.Context, id string) error {
	return w.act(ctx, id, "retry", nil)
}

// Delete removes a workflow with its jobs, signals and sub-workflows. It returns
// [ErrConflict] if the workflow has not ended.
func (w *Workflows) Delete(ctx context.Context, id string) error {
	return w.api.do(ctx, remove(workflowPath(id)))
}

// Signal completes the [SignalStep] that waits for name, or is kept until that
// step is reached. The result is stored as described at [Lease.Completed].
//
// It returns [ErrNotFound] if no step has that signal, and [ErrConflict] if the
// signal was already sent, its step has timed out or the workflow has completed.
func (w *Workflows) Signal(ctx context.Context, id, name string, result any) error {
	body, err := encodeResult(result)
	if err != nil {
		return err
	}
	return w.act(ctx, id, "signals/"+url.PathEscape(name), body)
}

// act is never resent: a repeat would report a conflict with its own first
// attempt, or act on a later run of the workflow.
func (w *Workflows) act(ctx context.Context, id, action string, body []byte) error {
	return w.api.do(ctx, post(workflowPath(id)+"/"+action, body))
}

func workflowPath(id string) string {
	return resource("/workflows", id)
}
