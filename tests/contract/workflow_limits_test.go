package contract

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// gates returns n steps that make no jobs.
func gates(n int) []M {
	steps := make([]M, n)
	for i := range steps {
		steps[i] = wire.Gate(strconv.Itoa(i))
	}
	return steps
}

// nested returns a workflow with that many levels of sub-workflows below it.
func nested(levels int) M {
	if levels == 0 {
		return wire.Define(wire.Gate("innermost"))
	}
	return wire.Define(wire.Nest("child", nested(levels-1)))
}

func TestWorkflowMayReachEachLimitButNotPassIt(t *testing.T) {
	t.Parallel()
	const month = 2592000
	number := func(n int) any { return n }
	name := func(n int) any { return nameOfSize(n) }
	size := func(n int) any { return objectOfSize(n) }
	depth := func(n int) any { return objectOfDepth(n) }
	nodes := func(n int) any { return M{"all": slices.Repeat([]M{{"path": "a"}}, n-1)} }
	items := func(n int) any { return M{"path": "a", "max_items": n} }

	ofWorkflow := func(field M) M { return wire.Define(wire.Gate("gate")).With(field) }
	ofGate := func(field M) M { return wire.Define(wire.Gate("gate", field)) }
	ofSleep := func(field M) M { return wire.Define(M{"name": "nap"}.With(field)) }
	ofTask := func(field M) M {
		return wire.Define(wire.Gate("gate"), M{"name": "a", "task_name": "work"}.With(wire.After("gate"), field))
	}

	for _, test := range []struct {
		place      func(M) M
		field      string
		last, next int
		value      func(int) any
	}{
		{ofWorkflow, "name", 255, 256, name},
		{ofWorkflow, "context", mebibyte, mebibyte + 1, size},
		{ofWorkflow, "context", 128, 129, depth},
		{ofWorkflow, "timeout_secs", 1, 0, number},
		{ofWorkflow, "timeout_secs", month, month + 1, number},
		{ofWorkflow, "steps", 10_000, 10_001, func(n int) any { return gates(n) }},
		{ofTask, "name", 255, 256, name},
		{ofTask, "task_name", 255, 256, name},
		{ofTask, "queue", 128, 129, name},
		{ofTask, "payload", mebibyte, mebibyte + 1, size},
		{ofTask, "payload", 128, 129, depth},
		{ofTask, "when", 256, 257, nodes},
		{ofTask, "fan_out", 1, 0, items},
		{ofTask, "fan_out", 10_000, 10_001, items},
		{ofGate, "signal", 255, 256, name},
		{ofGate, "signal_timeout_secs", 1, 0, number},
		{ofGate, "signal_timeout_secs", month, month + 1, number},
		{ofSleep, "sleep_secs", 1, 0, number},
		{ofSleep, "sleep_secs", month, month + 1, number},
	} {
		t.Run(fmt.Sprint(test.field, " ", test.last), func(t *testing.T) {
			tenant := newTenant(t)
			tenant.CreateWorkflow(test.place(M{test.field: test.value(test.next)})).Refused(t, http.StatusBadRequest, test.field)
			requireNothingStored(t, tenant)
			id := tenant.CreateWorkflow(test.place(M{test.field: test.value(test.last)})).OK(t).WorkflowID
			tenant.Workflow(id).OK(t)
		})
	}
}

func TestStepsAreCountedOverAllLevels(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	ofSize := func(n int) M {
		return wire.Define(append(gates(10), wire.Nest("child", wire.Define(gates(n-11)...), wire.After("0")))...)
	}
	tenant.CreateWorkflow(ofSize(10_001)).Refused(t, http.StatusBadRequest, "steps", "10000")
	tenant.CreateWorkflow(ofSize(10_000)).OK(t)
}

func TestWorkflowsNestEightLevelsDeepButNoMore(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.CreateWorkflow(nested(9)).Refused(t, http.StatusBadRequest, "8")

	outermost := q.LaunchWith(t, nested(8))
	innermost := outermost
	for range 8 {
		innermost = innermost.Child(t, "child")
	}
	q.Tenant.Signal(innermost.ID, "innermost", nil).OK(t)
	outermost.Reaches(t, "completed", Steps{"child": "completed"})
}

func TestWorkflowKeyMayReachItsLimitButNotPassIt(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	tenant.Keyed(nameOfSize(256)).CreateWorkflow(nested(0)).Refused(t, http.StatusBadRequest, "idempotency", "255")
	tenant.Keyed(nameOfSize(255)).CreateWorkflow(nested(0)).OK(t)
}

// roomForA is the size of a result for step "a" that fills an empty context.
const roomForA = mebibyte - len(`{"a":}`)

func TestResultMayFillTheContext(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a"), q.Step("b", wire.After("a")))
	q.CompleteStep(t, "a", objectOfSize(roomForA))

	require.Equal(t, len(`{"_context":}`)+mebibyte, len(q.Claim(t).Job.Payload))
	require.Equal(t, mebibyte, len(flow.Get(t).Context))
}

func TestResultThatOverfillsTheContextFailsItsStepAndNothingElse(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a", wire.OnFailure("continue")), q.Step("b"), q.Step("c", wire.After("a")))
	leases := q.ClaimSteps(t, "a", "b")
	q.Worker.Complete(leases[0], objectOfSize(roomForA+1)).OK(t)
	require.Regexp(t, "context.*(1 MiB|1048576)", flow.AwaitStep(t, "a", "failed").Error)
	q.Worker.Complete(leases[1], nil).OK(t)

	got := flow.Reaches(t, "partially_failed", Steps{"a": "failed", "b": "completed", "c": "skipped"})
	requireObject(t, `{"b":{}}`, got.Context)
	require.Equal(t, wire.Completed, q.Get(t, leases[0].Job.ID).Status)
	require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
}

func TestEveryKindOfResultCountsTowardsTheContextLimit(t *testing.T) {
	t.Parallel()
	half := objectOfSize(mebibyte / 2)
	for name, run := range map[string]func(*testing.T, wire.Queue) wire.Flow{
		"fan-out": func(t *testing.T, q wire.Queue) wire.Flow {
			flow := q.LaunchWith(t, listOf(2), q.Step("a", wire.Over("list")))
			for _, lease := range q.Gather(t, 2) {
				q.Worker.Complete(lease, half).OK(t)
			}
			return flow
		},
		"sub-workflow": func(t *testing.T, q wire.Queue) wire.Flow {
			flow := q.LaunchWith(t, wire.Given(M{"big": objectOfSize(mebibyte / 4)}), wire.Nest("a", wire.Define(q.Step("inner"))))
			q.CompleteStep(t, "inner", half)
			return flow
		},
		"signal": func(t *testing.T, q wire.Queue) wire.Flow {
			flow := q.LaunchWith(t, wire.Given(M{"big": half}), wire.Gate("a"))
			q.Tenant.Signal(flow.ID, "a", half).OK(t)
			return flow
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Regexp(t, "^step 'a' failed: .*(1 MiB|1048576)", run(t, newQueue(t)).Await(t, "failed").ErrorMessage)
		})
	}
}
