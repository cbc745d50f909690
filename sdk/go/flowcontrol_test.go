package queueflow_test

import (
	"errors"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func tomorrow() time.Time {
	return time.Now().Add(24 * time.Hour).Truncate(time.Second).UTC()
}

func (f *fixture) explain(id string) queueflow.Explanation {
	f.t.Helper()
	explanation, err := f.Jobs.Explain(f.ctx, id)
	f.ok(err)
	return explanation
}

func TestExtrasAreReadBack(t *testing.T) {
	f := setup(t)
	spec := queueflow.JobSpec{Task: "work", Key: "k", StartBy: tomorrow(), EnforceTimeout: true}
	want := queueflow.Extras{Key: "k", Tags: []string{"a"}, StartBy: spec.StartBy, EnforceTimeout: true}

	flow := workflowOf(queueflow.TaskStep("only", spec))
	flow.Tags = []string{"a"}
	workflow, err := f.Workflows.Get(f.ctx, f.create(flow))
	f.ok(err)
	wantEqual(t, "a workflow's", workflow.Extras(), queueflow.Extras{Tags: flow.Tags})
	wantEqual(t, "a step's", f.acquire(queue, time.Minute).Job.Extras(), want)

	spec.Tags, spec.Dedupe = flow.Tags, queueflow.Throttle("d", 1500*time.Millisecond)
	want.Dedupe = spec.Dedupe
	wantEqual(t, "a job's", f.get(f.enqueue(spec)).Extras(), want)
	wantEqual(t, "a plain job's", f.get(f.enqueue(queueflow.JobSpec{Task: "work"})).Extras(), queueflow.Extras{})

	_, err = f.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "work", Tags: []string{"\xff"}})
	wantError(t, err, queueflow.ErrInvalid, "UTF-8")
}

func TestSubmitTellsOfDuplicates(t *testing.T) {
	f := setup(t)
	twice := func(spec queueflow.JobSpec) (first, second queueflow.Enqueued) {
		spec.Task = "work"
		first, err := f.Jobs.Submit(f.ctx, spec)
		f.ok(err)
		second, err = f.Jobs.Submit(f.ctx, spec)
		f.ok(err)
		wantEqual(t, "the first is a duplicate", first.Duplicate, false)
		return first, second
	}
	for _, spec := range []queueflow.JobSpec{{IdempotencyKey: "i"}, {Dedupe: queueflow.Unique("u")}, {Dedupe: queueflow.Throttle("t", time.Hour)}} {
		first, second := twice(spec)
		wantEqual(t, "the repeat", second, queueflow.Enqueued{ID: first.ID, Duplicate: true})
	}
	first, second := twice(queueflow.JobSpec{Dedupe: queueflow.Debounce("d", time.Hour)})
	f.await(first.ID, queueflow.StatusCancelled, 0)
	f.wantUnspent(second.ID)
}

func TestQueueAndKeySettings(t *testing.T) {
	f := setup(t)
	settings := queueflow.QueueSettings{
		Concurrency: 5, Rate: queueflow.Rate{Limit: 100, PerSecs: 0.5},
		KeyConcurrency: 1, KeyRate: queueflow.Rate{Limit: 10, PerSecs: 1}, FIFO: queueflow.FIFOHold, Events: true,
	}
	f.ok(f.Queues.SetSettings(f.ctx, queue, settings))
	stored, err := f.Queues.Settings(f.ctx, queue)
	f.ok(err)
	wantEqual(t, "settings", stored, settings)
	wantError(t, f.Queues.SetSettings(f.ctx, queue, queueflow.QueueSettings{Concurrency: -1}), queueflow.ErrInvalid, "concurrency")

	const key = "eu/acme inc?"
	override := queueflow.KeySettings{Concurrency: 1, Rate: queueflow.Rate{Limit: 2, PerSecs: 3}, PausedUntil: tomorrow()}
	f.ok(f.Queues.SetKeySettings(f.ctx, queue, key, override))
	storedOverride, err := f.Queues.KeySettings(f.ctx, queue, key)
	f.ok(err)
	wantEqual(t, "override", storedOverride, override)
	id := f.enqueue(queueflow.JobSpec{Task: "work", Key: key})
	wantEqual(t, "cause", f.explain(id).Cause, queueflow.CausePaused)

	f.ok(f.Queues.DeleteKeySettings(f.ctx, queue, key))
	_, err = f.Queues.KeySettings(f.ctx, queue, key)
	wantError(t, err, queueflow.ErrNotFound)
	wantEqual(t, "leased", f.acquire(queue, time.Minute).Job.ID, id)
}

func TestPauseUntil(t *testing.T) {
	f := setup(t)
	id, until := f.enqueue(queueflow.JobSpec{Task: "work"}), tomorrow()
	state, err := f.Queues.PauseUntil(f.ctx, queue, until)
	f.ok(err)
	wantEqual(t, "paused", state.Paused, true)
	why := f.explain(id)
	wantEqual(t, "explanation", why, queueflow.Explanation{Cause: queueflow.CausePaused, Detail: why.Detail, Until: until})
}

func TestPromoteThenDelete(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RunAt: tomorrow()})
	wantEqual(t, "cause", f.explain(id).Cause, queueflow.CauseScheduled)
	wantError(t, f.Jobs.Delete(f.ctx, id), queueflow.ErrConflict)

	f.ok(f.Jobs.Promote(f.ctx, id))
	f.ok(f.Leases.Complete(f.ctx, f.acquire(queue, time.Minute), nil))
	f.ok(f.Jobs.Delete(f.ctx, id))
	_, err := f.Jobs.Get(f.ctx, id)
	wantError(t, err, queueflow.ErrNotFound)
}

func TestFiltersAndDeletes(t *testing.T) {
	f := setup(t)
	f.enqueue(queueflow.JobSpec{Task: "work"})
	id := f.enqueue(queueflow.JobSpec{Task: "work", Key: "k", Tags: []string{"t"}, IdempotencyKey: "i"})
	flow := f.create(workflowOf(step("a")))
	for _, filter := range []queueflow.JobFilter{{Key: "k"}, {Tag: "t"}, {IdempotencyKey: "i"}, {WorkflowID: flow}} {
		n, err := f.Jobs.Count(f.ctx, filter)
		f.ok(err)
		wantEqual(t, "matches", n, 1)
	}

	f.ok(f.Jobs.Cancel(f.ctx, id))
	_, err := f.Jobs.DeleteMany(f.ctx, queueflow.JobFilter{}, 10)
	wantError(t, err, queueflow.ErrInvalid)
	deleted, err := f.Jobs.DeleteMany(f.ctx, queueflow.JobFilter{Tag: "t"}, 10)
	f.ok(err)
	wantEqual(t, "deleted", deleted, 1)

	wantError(t, f.Workflows.Delete(f.ctx, flow), queueflow.ErrConflict)
	f.ok(f.Workflows.Cancel(f.ctx, flow))
	f.ok(f.Workflows.Delete(f.ctx, flow))
	wantEqual(t, "jobs left", f.count(""), 1)
}

func TestDeadLettersByGroup(t *testing.T) {
	f := setup(t)
	for _, cause := range []error{errors.New("timeout"), errors.New("timeout"), errors.New("timeout"), queueflow.Permanent(errors.New("bad input"))} {
		f.enqueue(queueflow.JobSpec{Task: "work", MaxRetries: new(0)})
		f.ok(f.Leases.Fail(f.ctx, f.acquire(queue, time.Minute), cause))
	}
	letters := f.deadLetters()
	groups, more, err := f.DeadLetters.Groups(f.ctx, queueflow.DeadLetterFilter{})
	f.ok(err)
	wantEqual(t, "more", more, false)
	wantEqual(t, "groups", groups, []queueflow.DeadLetterGroup{
		{Task: "work", Error: "timeout", Count: 3, OldestAt: letters[0].CreatedAt, NewestAt: letters[2].CreatedAt},
		{Task: "work", Error: "bad input", Count: 1, OldestAt: letters[3].CreatedAt, NewestAt: letters[3].CreatedAt},
	})

	replays, err := f.DeadLetters.ReplaySpread(f.ctx, queueflow.DeadLetterFilter{ErrorContains: "time"}, 10, 24*time.Hour)
	f.ok(err)
	wantEqual(t, "replays", len(replays), 3)
	wantEqual(t, "the last replay", f.explain(replays[2].JobID).Cause, queueflow.CauseScheduled)

	permanent := queueflow.DeadLetterFilter{Reason: queueflow.ReasonNonRetryable}
	wantEqual(t, "by reason", collect(f, f.DeadLetters.List(f.ctx, permanent, queueflow.OldestFirst)), letters[3:])
	f.ok(f.DeadLetters.Delete(f.ctx, letters[3].ID))
	wantEqual(t, "dead letters left", len(f.deadLetters()), 3)
}
