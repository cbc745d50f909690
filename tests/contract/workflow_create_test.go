package contract

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestWorkflowIsRunningWithItsDefaultsFilledInOnceCreated(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("first"), M{"name": "second", "task_name": "other", "depends_on": []string{"first"}})

	got := flow.Get(t)
	require.NotZero(t, got.StartedAt)
	require.Equal(t, wire.Workflow{
		ID:   flow.ID,
		Name: "flow",
		Steps: []wire.Step{
			{Name: "first", TaskName: "work", Payload: "{}", DependsOn: []string{}, OnSuccess: "continue", OnFailure: "halt", Metadata: "{}", Queue: q.Name},
			{Name: "second", TaskName: "other", Payload: "{}", DependsOn: []string{"first"}, OnSuccess: "continue", OnFailure: "halt", Metadata: "{}"},
		},
		Status:    "running",
		CreatedAt: got.CreatedAt,
		StartedAt: got.StartedAt,
		Context:   "{}",
		Metadata:  "{}",
		TenantID:  nameOf(t, q.Tenant),
	}, got)
	require.Equal(t, []string{"first"}, q.Take(t, 10).Steps())
}

func TestWorkflowEchoesAllThatDefinesIt(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	child := wire.Define(wire.Gate("inner")).With(M{"context": M{"c": 1}, "metadata": M{"m": 2}, "timeout_secs": 60})
	got := q.LaunchWith(t, M{"context": M{"a": 1}, "metadata": M{"b": 2}},
		wire.Gate("gate", M{"signal_timeout_secs": 600, "metadata": M{"own": 1}}),
		M{"name": "nap", "sleep_secs": 900},
		wire.Nest("child", child),
		q.Step("each", wire.After("nap", "gate"), wire.OnFailure("skip"), M{
			"payload": M{"p": 1},
			"config":  M{"max_retries": 7, "timeout": 9},
			"when":    raw(`{"all":[{"path":"a","op":"in","value":[1.0,null]},{"not":{"any":[{"path":"b","op":"exists"}]}}]}`),
			"fan_out": M{"path": "list", "item_key": "row", "max_items": 5},
		}),
	).Get(t)
	requireObject(t, `{"a":1}`, got.Context)
	requireObject(t, `{"b":2}`, got.Metadata)
	gate, nap, nested, each := got.Steps[0], got.Steps[1], got.Steps[2], got.Steps[3]

	require.Empty(t, gate.TaskName+nap.TaskName+nested.TaskName)
	requireObject(t, `{"own":1,"queueflow":{"signal":"gate","signal_timeout_secs":600}}`, gate.Metadata)
	requireObject(t, `{"queueflow":{"sleep_secs":900}}`, nap.Metadata)
	require.Equal(t, &wire.SubWorkflow{
		Name: "flow", Context: `{"c":1}`, Metadata: `{"m":2}`, TimeoutSecs: 60,
		Steps: []wire.Step{{
			Name: "inner", Payload: "{}", DependsOn: []string{}, OnSuccess: "continue", OnFailure: "halt",
			Metadata: `{"queueflow":{"signal":"inner"}}`,
		}},
	}, nested.Workflow)
	require.Equal(t, wire.Step{
		Name: "each", TaskName: "work", Payload: `{"p":1}`, DependsOn: []string{"nap", "gate"},
		OnSuccess: "continue", OnFailure: "skip", Metadata: "{}", Queue: q.Name,
		Config: &wire.JobConfig{
			MaxRetries: 7, RetryDelaySecs: 60, RetryMaxDelaySecs: 3600, RetryBackoff: "exponential", JitterFactor: 0.1, TimeoutSecs: 9,
		},
		When: &wire.Condition{All: []wire.Condition{
			{Path: "a", Op: "in", Value: "[1.0,null]"},
			{Not: &wire.Condition{Any: []wire.Condition{{Path: "b", Op: "exists"}}}},
		}},
		FanOut: &wire.FanOut{Path: "list", ItemKey: "row", MaxItems: 5},
	}, each)
}

func TestNullInAWorkflowMeansAbsent(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	nulls := func(fields string) M {
		m := M{}
		for field := range strings.FieldsSeq(fields) {
			m[field] = nil
		}
		return m
	}
	step := q.Step("a", nulls(`payload depends_on config on_success on_failure metadata when fan_out workflow
		signal signal_timeout_secs sleep_secs`))

	got := q.LaunchWith(t, nulls("context metadata timeout_secs"), step).Get(t)
	require.Equal(t, q.Launch(t, q.Step("a")).Get(t).Steps, got.Steps)
	require.Zero(t, got.DeadlineAt)
}

func TestStepsJobIsAnOrdinaryJobWithALink(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	fields := M{"payload": M{"a": 1}, "metadata": M{"b": 2}}
	config := Config{"priority": 4, "max_retries": 9, "retry_backoff": "linear", "timeout_secs": 7}
	flow := q.Launch(t, q.Step("a", fields, M{"config": config}))

	job := q.Get(t, flow.Step(t, "a").JobID)
	want := q.Get(t, q.Enqueue(t, fields, config))
	want.ID, want.CreatedAt, want.ScheduledAt = job.ID, job.CreatedAt, job.CreatedAt
	want.WorkflowID, want.WorkflowStepID = flow.ID, "a"
	require.Equal(t, want, job)
	require.Contains(t, q.Tenant.Jobs("").OK(t).Jobs, job)
}

func TestEachStepGoesToItsOwnQueue(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	other := sibling(q)
	inConfig := M{"config": M{"queue": other.Name}}
	flow := q.Launch(t,
		q.Step("own"),
		q.Step("in config", wire.After("own"), inConfig, M{"queue": nil}),
		other.Step("in both", wire.After("in config"), inConfig),
		M{"name": "default", "task_name": "echo", "depends_on": []string{"in both"}},
	)

	q.CompleteStep(t, "own", nil)
	other.CompleteStep(t, "in config", nil)
	other.CompleteStep(t, "in both", nil)
	require.Equal(t, other.Name, flow.Await(t, "completed").Steps[1].Queue)
	require.Equal(t, "default", q.Get(t, flow.Step(t, "default").JobID).QueueName)
}

func TestStepWaitsOnAPausedQueue(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.Pause(q.Name).OK(t)
	flow := q.Launch(t, q.Step("a"))
	require.Empty(t, q.Take(t, 1))

	require.Equal(t, 1, q.Tenant.Resume(q.Name).OK(t).Pending)
	q.CompleteStep(t, "a", nil)
	flow.Await(t, "completed")
}

func TestRepeatedKeyAnswersWithTheFirstWorkflow(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	keyed := q.Tenant.Keyed("k")
	keyed.CreateWorkflow(M{}).Refused(t, http.StatusBadRequest)
	first := keyed.CreateWorkflow(wire.Define(q.Step("first")))
	require.Empty(t, first.Header.Get(replayedHeader))
	q.Tenant.CancelWorkflow(first.OK(t).WorkflowID).OK(t)

	repeat := keyed.CreateWorkflow(wire.Define(q.Step("second")))
	require.Equal(t, first.OK(t), repeat.OK(t))
	require.Equal(t, "true", repeat.Header.Get(replayedHeader))
	keyed.CreateWorkflow(M{}).Refused(t, http.StatusBadRequest)
	require.Equal(t, wire.Stats{JobsCreated: 1, WorkflowsCreated: 1}, q.Tenant.Stats().OK(t))
}

func TestWorkflowKeysAreSeparateFromOtherKeysAndTenants(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	definition := wire.Define(q.Step("a"))
	q.Tenant.Keyed("k").Create(q.Job()).OK(t)
	q.Tenant.Keyed("k").CreateBatch(q.Job()).OK(t)
	newTenant(t).Keyed("k").CreateWorkflow(definition).OK(t)

	for _, key := range []string{"k", " ", " "} { // A blank key is none.
		q.Tenant.Keyed(key).CreateWorkflow(definition).OK(t)
	}
	require.Equal(t, 3, q.Tenant.Stats().OK(t).WorkflowsCreated)
}
