package queueflow_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func wantJSON(t *testing.T, what string, got []byte, want string) {
	t.Helper()
	var gotValue, wantValue any
	if json.Unmarshal(got, &gotValue) != nil || json.Unmarshal([]byte(want), &wantValue) != nil {
		t.Fatalf("%s: got %s, want %s", what, got, want)
	}
	wantEqual(t, what, gotValue, wantValue)
}

func TestWorkflowSettings(t *testing.T) {
	f := setup(t)
	condition := queueflow.Not(queueflow.Path("dry_run").Equals(false))
	over := queueflow.FanOut{Path: "a.files", ItemKey: "file", MaxItems: 5}
	id := f.create(queueflow.WorkflowSpec{
		Name: "import", Context: numbered{1}, Metadata: map[string]any{"user": 7}, Timeout: time.Hour - time.Millisecond,
		Steps: []queueflow.StepSpec{
			queueflow.TaskStep("a", queueflow.JobSpec{
				Task: "list", Payload: numbered{2}, Metadata: map[string]any{"user": 8}, Queue: "files", Priority: 3, MaxRetries: new(0),
			}),
			queueflow.SignalStep("b", "approved", time.Minute),
			step("c").After("a").After("b").When(condition).FanOut(over).OnFailure(queueflow.Skip),
		},
	})
	workflow, err := f.Workflows.Get(f.ctx, id)
	f.ok(err)
	wantEqual(t, "name and status", workflow.Name+" "+string(workflow.Status), "import running")
	wantEqual(t, "timeout", workflow.TimeoutSecs, 3600)
	wantEqual(t, "deadline", workflow.Deadline, workflow.CreatedAt.Add(time.Hour))
	wantJSON(t, "context", workflow.Context, `{"n":1}`)
	wantJSON(t, "metadata", workflow.Metadata, `{"user":7}`)

	a, b, c := workflow.Steps[0], workflow.Steps[1], workflow.Steps[2]
	wantEqual(t, "a", []any{a.Name, a.Task, a.Queue, a.OnFailure}, []any{"a", "list", "files", queueflow.Halt})
	wantJSON(t, "b", b.Metadata, `{"queueflow":{"signal":"approved","signal_timeout_secs":60}}`)
	wantEqual(t, "c", []any{c.DependsOn, c.When, c.FanOut, c.OnFailure}, []any{[]string{"a", "b"}, &condition, &over, queueflow.Skip})

	job := f.get(f.steps(id)[0].JobID)
	wantEqual(t, "the job's settings", []any{job.Queue, job.Config.Priority, job.Config.MaxRetries}, []any{"files", int32(3), 0})
	wantEqual(t, "the step's config", a.Config, &job.Config)
	wantJSON(t, "the job's payload", job.Payload, `{"n":2,"_context":{"n":1}}`)
	wantJSON(t, "the job's metadata", job.Metadata, `{"user":8}`)

	diagram, err := f.Workflows.Diagram(f.ctx, id)
	f.ok(err)
	wantMention(t, diagram, "graph TD\n", "a --> c\n")
}

func TestStepsMadeFromOneShareNothing(t *testing.T) {
	f := setup(t)
	base := step("last").After("a").After("b").After("c")
	withD, withE := base.After("d"), base.After("e")
	for extra, last := range map[string]queueflow.StepSpec{"d": withD, "e": withE} {
		workflow, err := f.Workflows.Get(f.ctx, f.create(workflowOf(last, step("a"), step("b"), step("c"), step(extra))))
		f.ok(err)
		wantEqual(t, "dependencies", workflow.Steps[0].DependsOn, []string{"a", "b", "c", extra})
	}
}

func TestCreateRefusesBadWorkflows(t *testing.T) {
	f := setup(t)
	for phrase, spec := range map[string]queueflow.WorkflowSpec{
		"step":                  workflowOf(),
		"step 'a'":              workflowOf(step("a").After("missing")),
		"sleep_secs":            workflowOf(queueflow.SleepStep("a", 0)),
		"run_at":                workflowOf(queueflow.TaskStep("a", queueflow.JobSpec{Task: "work", RunAt: time.Now()})),
		"idempotency_key":       workflowOf(queueflow.TaskStep("a", queueflow.JobSpec{Task: "work", IdempotencyKey: "once"})),
		"encoding the workflow": {Context: make(chan int)},
		"too large":             {Context: padded(2 << 20)},
		"control characters":    {IdempotencyKey: "a\nb"},
	} {
		_, err := f.Workflows.Create(f.ctx, spec)
		wantError(t, err, queueflow.ErrInvalid, phrase)
	}
	wantEqual(t, "workflows stored", f.countWorkflows(""), 0)
}

func TestConditions(t *testing.T) {
	f := setup(t)
	f.work(f.Client, queueflow.WorkerOptions{Concurrency: 8}, succeed)
	const n, tags, missing = queueflow.Path("n"), queueflow.Path("tags"), queueflow.Path("missing")
	yes, no := n.Exists(), missing.Exists()
	pairs := []struct{ holds, fails queueflow.Condition }{
		{yes, no},
		{n.Equals(0), n.Equals(1)},
		{n.NotEquals(false), n.NotEquals(0)},
		{n.Above(-1), n.Above(0)},
		{n.AtLeast(0), n.AtLeast(1)},
		{n.AtLeast(-1), n.AtMost(-1)},
		{n.Below(1), n.Below(0)},
		{n.AtMost(0), n.Above(1)},
		{n.AtMost(1), n.Below(-1)},
		{tags.Contains(""), tags.Contains("b")},
		{n.In([]int{0, 1}), n.In([]int{1})},
		{queueflow.All(yes, yes), queueflow.All(yes, no)},
		{queueflow.Any(no, yes), queueflow.Any(no, no)},
		{queueflow.Not(no), queueflow.Not(yes)},
	}
	spec := queueflow.WorkflowSpec{Name: "conditions", Context: map[string]any{"n": 0, "tags": []string{"", "a"}}}
	var want []queueflow.StepState
	for i, pair := range pairs {
		holds, fails := fmt.Sprint("holds", i), fmt.Sprint("fails", i)
		spec.Steps = append(spec.Steps, step(holds).When(pair.holds), step(fails).When(pair.fails))
		want = append(want, queueflow.StepState{Name: holds, Status: queueflow.StepCompleted}, queueflow.StepState{Name: fails, Status: queueflow.StepSkipped})
	}
	id := f.create(spec)
	f.awaitWorkflow(id, queueflow.WorkflowCompleted)
	wantEqual(t, "steps", statuses(f.steps(id)), statuses(want))
}

func TestFailurePolicies(t *testing.T) {
	f := setup(t)
	for policy, want := range map[queueflow.FailurePolicy]struct {
		status queueflow.WorkflowStatus
		steps  string
	}{
		queueflow.Halt:     {queueflow.WorkflowFailed, "a:failed b:cancelled"},
		queueflow.Continue: {queueflow.WorkflowPartiallyFailed, "a:failed b:skipped"},
		queueflow.Skip:     {queueflow.WorkflowPartiallyFailed, "a:skipped b:skipped"},
	} {
		id := f.create(workflowOf(step("a").OnFailure(policy), step("b").After("a")))
		f.failNextJob()
		f.awaitWorkflow(id, want.status)
		wantEqual(t, string(policy), statuses(f.steps(id)), want.steps)
	}
}

func TestSubWorkflowSleepAndSignalTimeout(t *testing.T) {
	f := setup(t)
	child := workflowOf(queueflow.SleepStep("nap", time.Millisecond), queueflow.SignalStep("answer", "never", time.Millisecond))
	child.Context = map[string]int{"n": 1, "own": 2}
	parent := workflowOf(queueflow.SubWorkflowStep("child", child, numbered{3}))
	parent.Context = numbered{4}

	id := f.create(parent)
	workflow := f.awaitWorkflow(id, queueflow.WorkflowCompleted)
	wantJSON(t, "context", workflow.Context,
		`{"n":4,"child":{"n":3,"own":2,"_parent":{"n":4},"nap":{},"answer":{"timed_out":true}}}`)
	wantMention(t, string(workflow.Steps[0].Workflow), `"nap"`)
	ran := f.awaitWorkflow(f.steps(id)[0].ChildID, queueflow.WorkflowCompleted)
	wantEqual(t, "the child's parent", ran.ParentID+" "+ran.ParentStep, id+" child")
}
