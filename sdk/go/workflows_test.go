package queueflow_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// step runs the task "work".
func step(name string) queueflow.StepSpec {
	return queueflow.TaskStep(name, queueflow.JobSpec{Task: "work"})
}

func workflowOf(steps ...queueflow.StepSpec) queueflow.WorkflowSpec {
	return queueflow.WorkflowSpec{Name: "test", Steps: steps}
}

func (f *fixture) create(spec queueflow.WorkflowSpec) string {
	f.t.Helper()
	id, err := f.Workflows.Create(f.ctx, spec)
	f.ok(err)
	return id
}

// awaitWorkflow waits for a workflow to end, and checks how it did.
func (f *fixture) awaitWorkflow(id string, status queueflow.WorkflowStatus) *queueflow.Workflow {
	f.t.Helper()
	workflow, err := f.Workflows.Wait(f.ctx, id)
	f.ok(err)
	if workflow.Status != status {
		f.t.Fatalf("the workflow is %s (%q), want %s", workflow.Status, workflow.Error, status)
	}
	return workflow
}

func (f *fixture) steps(id string) []queueflow.StepState {
	f.t.Helper()
	steps, err := f.Workflows.Steps(f.ctx, id)
	f.ok(err)
	return steps
}

func statuses(steps []queueflow.StepState) string {
	var words []string
	for _, s := range steps {
		words = append(words, s.Name+":"+string(s.Status))
	}
	return strings.Join(words, " ")
}

func (f *fixture) countWorkflows(status queueflow.WorkflowStatus) int {
	f.t.Helper()
	n, err := f.Workflows.Count(f.ctx, queueflow.WorkflowFilter{Status: status})
	f.ok(err)
	return n
}

func (f *fixture) failNextJob() {
	f.t.Helper()
	f.ok(f.Leases.Fail(f.ctx, f.acquire(queue, time.Minute), queueflow.Permanent(errors.New("broken"))))
}

func TestCreateWorkflowIsResentOnlyUnderAKey(t *testing.T) {
	f := setup(t)
	spec := workflowOf(step("a"))
	for i, key := range []string{"", " "} {
		spec.IdempotencyKey = key
		_, err := f.through(loseFirstAnswer(anyCall)).Workflows.Create(f.ctx, spec)
		wantError(t, err, queueflow.ErrUnavailable)
		wantEqual(t, "workflows stored", f.countWorkflows(""), i+1)
	}

	spec.IdempotencyKey = "once"
	id, err := f.through(loseFirstAnswer(anyCall)).Workflows.Create(f.ctx, spec)
	f.ok(err)
	wantEqual(t, "the id of a repeat", f.create(spec), id)
	wantEqual(t, "workflows stored", f.countWorkflows(""), 3)
}

func TestListAndCancelWorkflows(t *testing.T) {
	f := setup(t)
	first, second := f.create(workflowOf(step("a"))), f.create(workflowOf(step("a")))
	f.ok(f.Workflows.Cancel(f.ctx, second))
	wantError(t, f.Workflows.Cancel(f.ctx, second), queueflow.ErrConflict)
	cancelled := f.awaitWorkflow(second, queueflow.WorkflowCancelled)
	f.await(f.steps(second)[0].JobID, queueflow.StatusCancelled, 0)

	for filter, want := range map[queueflow.WorkflowFilter][]string{
		{}:                                   {first, second},
		{Status: queueflow.WorkflowRunning}:  {first},
		{CreatedAfter: cancelled.CreatedAt}:  {second},
		{CreatedBefore: cancelled.CreatedAt}: {first},
	} {
		var got []string
		for _, workflow := range collect(f, f.Workflows.List(f.ctx, filter, queueflow.OldestFirst)) {
			got = append(got, workflow.ID)
		}
		wantEqual(t, fmt.Sprintf("listed by %+v", filter), got, want)
	}
}

func TestRetryWorkflow(t *testing.T) {
	f := setup(t)
	id := f.create(workflowOf(step("a"), step("b").After("a")))
	wantError(t, f.Workflows.Retry(f.ctx, id), queueflow.ErrConflict)
	f.ok(f.Leases.Complete(f.ctx, f.acquire(queue, time.Minute), numbered{7}))
	f.failNextJob()
	wantEqual(t, "error", f.awaitWorkflow(id, queueflow.WorkflowFailed).Error, "step 'b' failed: broken")
	wantEqual(t, "the step's error", f.steps(id)[1].Error, "broken")
	stats, err := f.Stats(f.ctx)
	f.ok(err)
	wantEqual(t, "created and failed", []int{stats.WorkflowsCreated, stats.WorkflowsFailed}, []int{1, 1})

	f.ok(f.Workflows.Retry(f.ctx, id))
	lease := f.acquire(queue, time.Minute)
	wantEqual(t, "the job's workflow and step", lease.Job.WorkflowID+" "+lease.Job.WorkflowStep, id+" b")
	wantEqual(t, "the job as leased and as read", &lease.Job, f.get(lease.Job.ID))
	kept, err := queueflow.StepResult[numbered](&lease.Job, "a")
	f.ok(err)
	wantEqual(t, "the result from before the retry", kept.N, 7)
	f.ok(f.Leases.Complete(f.ctx, lease, nil))
	wantEqual(t, "retries", f.awaitWorkflow(id, queueflow.WorkflowCompleted).RetryCount, 1)
	stats, err = f.Stats(f.ctx)
	f.ok(err)
	wantEqual(t, "completed", stats.WorkflowsCompleted, 1)
}

func TestSignal(t *testing.T) {
	f := setup(t)
	const awkward = "sign-off/legal 100%?"
	id := f.create(workflowOf(queueflow.SignalStep("a", awkward, 0), queueflow.SignalStep("b", "go", time.Hour).After("a")))

	wantError(t, f.Workflows.Signal(f.ctx, id, "unheard-of", nil), queueflow.ErrNotFound)
	wantError(t, f.Workflows.Signal(f.ctx, id, "go", make(chan int)), queueflow.ErrInvalid)
	f.ok(f.Workflows.Signal(f.ctx, id, "go", nil))
	wantError(t, f.Workflows.Signal(f.ctx, id, "go", nil), queueflow.ErrConflict)
	f.ok(f.Workflows.Signal(f.ctx, id, awkward, true))
	wantJSON(t, "context", f.awaitWorkflow(id, queueflow.WorkflowCompleted).Context, `{"a":{"value":true},"b":{}}`)
}

func TestWatchWorkflowSurvivesABrokenStream(t *testing.T) {
	f := setup(t)
	id := f.create(workflowOf(queueflow.SignalStep("a", "a", 0), queueflow.SignalStep("b", "b", 0).After("a")))
	var streams atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if streams.Add(1) > 2 {
			c.forward()
			return
		}
		fmt.Fprint(c.w, "event: status\n", `data: {"status":"running","steps":[{"name":"a","status":"pending"}]}`, "\n\n")
	})

	var seen []string
	for event, err := range client.Workflows.Watch(f.ctx, id) {
		f.ok(err)
		seen = append(seen, string(event.Status)+" "+statuses(event.Steps))
		for _, s := range event.Steps {
			if s.Status == queueflow.StepRunning {
				f.ok(f.Workflows.Signal(f.ctx, event.WorkflowID, s.Name, nil))
			}
		}
	}
	wantEqual(t, "events", seen, []string{
		"running a:pending",
		"running a:running b:pending",
		"running a:completed b:running",
		"completed a:completed b:completed",
	})
}

func TestWaitForAWorkflowOutlastsARetry(t *testing.T) {
	f := setup(t)
	id := f.create(workflowOf(queueflow.SignalStep("a", "go", 0)))
	f.ok(f.Workflows.Cancel(f.ctx, id))

	// The calls are a stream that ends in "cancelled", a read, and the stream again.
	var calls atomic.Int32
	client := f.through(func(c *proxiedCall) {
		switch calls.Add(1) {
		case 2:
			_ = f.Workflows.Retry(f.ctx, id)
		case 3:
			_ = f.Workflows.Signal(f.ctx, id, "go", nil)
		}
		c.forward()
	})
	workflow, err := client.Workflows.Wait(f.ctx, id)
	f.ok(err)
	wantEqual(t, "status", workflow.Status, queueflow.WorkflowCompleted)
}

func TestWaitForAWorkflowEndsWithAnError(t *testing.T) {
	f := setup(t)
	_, err := f.Workflows.Wait(f.ctx, "missing")
	wantError(t, err, queueflow.ErrNotFound)

	ctx, cancel := context.WithTimeout(f.ctx, 20*time.Millisecond)
	defer cancel()
	_, err = f.Workflows.Wait(ctx, f.create(workflowOf(step("a"))))
	wantError(t, err, context.DeadlineExceeded)
}

func TestConcurrentWorkflowsShareRequestsButNotFates(t *testing.T) {
	f := setup(t)
	var requests atomic.Int32
	client := f.through(func(c *proxiedCall) {
		requests.Add(1)
		c.forward()
	})
	const calls = 200
	ids, errs := make([]string, calls), make([]error, calls)
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() {
			step := queueflow.SignalStep("only", "go", 0)
			if i%10 == 0 {
				step = step.After("nothing")
			}
			ids[i], errs[i] = client.Workflows.Create(f.ctx, queueflow.WorkflowSpec{Name: strconv.Itoa(i), Steps: []queueflow.StepSpec{step}})
		})
	}
	callers.Wait()

	for i, err := range errs {
		if i%10 == 0 {
			wantError(t, err, queueflow.ErrInvalid, "nothing")
			continue
		}
		f.ok(err)
		created, err := f.Workflows.Get(f.ctx, ids[i])
		f.ok(err)
		wantEqual(t, "the workflow behind the caller's id", created.Name, strconv.Itoa(i))
	}
	if n := requests.Load(); n > calls/2 {
		t.Errorf("%d calls took %d requests", calls, n)
	}
}
