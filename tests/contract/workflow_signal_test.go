package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestSignalCompletesItsStepsBeforeItAnswers(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Gate("go"), wire.Gate("also", M{"signal": "go"}), wire.Gate("other"), q.Step("next", wire.After("go", "also")))
	flow.Is(t, "running", Steps{"go": "running", "also": "running", "other": "running", "next": "pending"})
	require.Zero(t, q.Tenant.Stats().OK(t).JobsCreated)

	q.Tenant.Signal(flow.ID, "go", M{"by": "ops"}).OK(t)
	flow.Is(t, "running", Steps{"go": "completed", "also": "completed", "other": "running", "next": "pending"})
	next := q.Get(t, flow.Step(t, "next").JobID)
	requireObject(t, `{"_context":{"go":{"by":"ops"},"also":{"by":"ops"}}}`, next.Payload)
}

func TestFirstSignalWinsAndIsKeptUntilItsStepsAreReady(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a"), wire.Gate("go", wire.After("a")), wire.Gate("again", wire.After("go"), M{"signal": "go"}))
	q.Tenant.Signal(flow.ID, "go", M{"n": 1}).OK(t)
	q.Tenant.Signal(flow.ID, "go", M{"n": 2}).Refused(t, http.StatusConflict, "conflict: ")
	flow.Is(t, "running", Steps{"a": "pending", "go": "pending", "again": "pending"})

	q.CompleteStep(t, "a", nil)
	requireObject(t, `{"a":{},"go":{"n":1},"again":{"n":1}}`, flow.Await(t, "completed").Context)
}

func TestSignalIsKeptAcrossARetry(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a"), wire.Gate("before", wire.After("a")), wire.Gate("after"))
	q.Tenant.Signal(flow.ID, "before", M{"n": 1}).OK(t)
	q.FailStep(t, "a")
	flow.Await(t, "failed")
	q.Tenant.Signal(flow.ID, "after", M{"n": 2}).OK(t)
	flow.Is(t, "failed", Steps{"a": "failed", "before": "cancelled", "after": "cancelled"})

	q.Tenant.RetryWorkflow(flow.ID).OK(t)
	q.Tenant.Signal(flow.ID, "before", nil).Refused(t, http.StatusConflict)
	q.CompleteStep(t, "a", nil)
	requireObject(t, `{"a":{},"before":{"n":1},"after":{"n":2}}`, flow.Await(t, "completed").Context)
}

func TestSignalThatDoesNotComeInTimeIsTooLate(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Gate("go", M{"signal_timeout_secs": 1}), q.Step("next", wire.After("go")))
	requireObject(t, `{"_context":{"go":{"timed_out":true}}}`, q.Claim(t).Job.Payload)

	step := flow.Step(t, "go")
	require.False(t, step.CompletedAt.Before(step.StartedAt.Add(time.Second)))
	q.Tenant.Signal(flow.ID, "go", nil).Refused(t, http.StatusConflict, "conflict: ")
	flow.Is(t, "running", Steps{"go": "completed", "next": "running"})
}

func TestCompletedWorkflowTakesNoSignal(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Gate("go", never))
	flow.Await(t, "completed")
	q.Tenant.Signal(flow.ID, "go", nil).Refused(t, http.StatusConflict, "conflict: ")
}

func TestBadSignalIsRefusedAndDoesNotCount(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Gate("step", M{"signal": "go"}))
	for _, name := range []string{"unknown", "step", "GO"} {
		q.Tenant.Signal(flow.ID, name, nil).Refused(t, http.StatusNotFound, "not found", name)
	}
	for _, body := range []any{wire.Verbatim("{"), []int{}, 7, "text", raw("{\"a\":\"\xff\"}"), objectOfSize(mebibyte + 1), objectOfDepth(129)} {
		q.Tenant.Signal(flow.ID, "go", body).Refused(t, http.StatusBadRequest, "validation error: ")
	}
	for _, name := range []string{"a\x00", "\xff"} {
		require.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, q.Tenant.Signal(flow.ID, name, nil).Status)
	}

	q.Tenant.Signal(flow.ID, "go", nil).OK(t)
	requireObject(t, `{"step":{}}`, flow.Get(t).Context)
}

func TestSleepCountsFromWhenItsStepIsReady(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	nap := func(name string, secs int) M { return M{"name": name, "sleep_secs": secs} }
	flow := q.Launch(t, nap("long", 3600), nap("first", 1), nap("second", 1).With(wire.After("first")), q.Step("next", wire.After("second")))

	requireObject(t, `{"_context":{"first":{},"second":{}}}`, q.Claim(t).Job.Payload)
	flow.Is(t, "running", Steps{"long": "running", "first": "completed", "second": "completed", "next": "running"})
	first, second := flow.Step(t, "first"), flow.Step(t, "second")
	require.False(t, first.CompletedAt.Before(first.StartedAt.Add(time.Second)))
	require.False(t, second.CompletedAt.Before(first.CompletedAt.Add(time.Second)))
	require.Equal(t, 1, q.Tenant.Stats().OK(t).JobsCreated)
}
