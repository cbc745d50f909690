package queueflow_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func wantResult[T any](t *testing.T, job *queueflow.Job, step string, want T) {
	t.Helper()
	got, err := queueflow.StepResult[T](job, step)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, step, got, want)
}

func TestStepResultIsWhatTheHandlerReturned(t *testing.T) {
	f := setup(t)
	type boxed struct {
		Value int `json:"value"`
	}
	when := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	results := map[string]any{"object": numbered{1}, "boxed": boxed{2}, "number": 3, "list": []string{"x"}, "time": when, "nothing": nil}
	spec, last := queueflow.WorkflowSpec{Name: "results", Context: map[string]string{"region": "eu"}}, step("last")
	for name := range results {
		spec.Steps, last = append(spec.Steps, step(name)), last.After(name)
	}
	spec.Steps = append(spec.Steps, last)
	f.create(spec)
	for range results {
		lease := f.acquire(queue, time.Minute)
		f.ok(f.Leases.Complete(f.ctx, lease, results[lease.Job.WorkflowStep]))
	}

	job := &f.acquire(queue, time.Minute).Job
	wantResult(t, job, "object", numbered{1})
	wantResult(t, job, "boxed", boxed{2})
	wantResult(t, job, "number", 3)
	wantResult(t, job, "list", []string{"x"})
	wantResult(t, job, "time", when)
	wantResult(t, job, "nothing", []string(nil))
	wantResult(t, job, "region", "eu")

	for name, phrase := range map[string]string{"object": "does not fit int", "list": "does not fit int", "absent": "no result"} {
		_, err := queueflow.StepResult[int](job, name)
		wantMention(t, fmt.Sprint(err), name, phrase)
	}
	_, err := queueflow.FanOutResults[int](job, "object")
	wantMention(t, fmt.Sprint(err), "not a fan-out")
}

func TestAMissingResultFailsTheJobForGood(t *testing.T) {
	f := setup(t)
	causes := make(chan error, 1)
	f.work(f.Client, queueflow.WorkerOptions{}, func(_ context.Context, job *queueflow.Job, _ numbered) (any, error) {
		_, err := queueflow.StepResult[numbered](job, "skipped")
		causes <- err
		return nil, err
	})
	id := f.create(workflowOf(step("skipped").When(queueflow.Path("absent").Exists()), step("reader").After("skipped")))
	wantError(t, receive(f, causes), queueflow.ErrNoResult, "skipped")
	f.awaitWorkflow(id, queueflow.WorkflowFailed)
	wantEqual(t, "reason", f.deadLetters()[0].Reason, queueflow.ReasonNonRetryable)
}

func TestFanOutItemsAndResults(t *testing.T) {
	f := setup(t)
	type payload struct {
		queueflow.FanOutItem[string]
		numbered
	}
	worker := f.newWorker(f.Client, queueflow.WorkerOptions{Concurrency: 3})
	queueflow.Handle(worker, "label", func(_ context.Context, _ *queueflow.Job, p payload) (string, error) {
		return fmt.Sprint(p.N+p.Index, p.Item), nil
	})
	f.run(worker)

	label := queueflow.JobSpec{Task: "label", Payload: numbered{10}}
	spec := workflowOf(
		queueflow.TaskStep("some", label).FanOut(queueflow.FanOut{Path: "letters"}),
		queueflow.TaskStep("none", label).FanOut(queueflow.FanOut{Path: "empty"}),
		queueflow.TaskStep("gather", queueflow.JobSpec{Task: "gather", Queue: "manual"}).After("some", "none"),
	)
	spec.Context = map[string][]string{"letters": {"a", "b", "c"}, "empty": {}}
	id := f.create(spec)

	job := &f.acquire("manual", time.Minute).Job
	for name, want := range map[string][]string{"some": {"10a", "11b", "12c"}, "none": {}} {
		got, err := queueflow.FanOutResults[string](job, name)
		f.ok(err)
		wantEqual(t, name, got, want)
	}
	_, err := queueflow.FanOutResults[int](job, "some")
	wantMention(t, fmt.Sprint(err), `result 0 of step "some" does not fit int`)
	wantEqual(t, "progress", f.steps(id)[0].FanOut, queueflow.FanOutProgress{Total: 3, Completed: 3})
}
