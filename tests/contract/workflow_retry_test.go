package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestRetryKeepsWhatSucceededAndRunsTheRestAfresh(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("done"),
		// Its condition would hold by the time of the retry.
		q.Step("unmet", M{"when": M{"path": "done"}}),
		q.Step("bad", wire.After("done", "unmet")),
		q.Step("next", wire.After("bad")),
	)
	q.CompleteStep(t, "done", M{"n": 1})
	first := q.FailStep(t, "bad")
	want := flow.Await(t, "failed")
	kept := q.Tenant.Steps(flow.ID).OK(t).Steps[:2]
	q.Tenant.RetryWorkflow(flow.ID).OK(t)

	want.Status, want.RetryCount, want.ErrorMessage, want.CompletedAt = "running", 1, "", time.Time{}
	require.Equal(t, want, flow.Get(t))
	steps := q.Tenant.Steps(flow.ID).OK(t).Steps
	second := q.CompleteStep(t, "bad", nil)
	require.Equal(t, append(kept,
		wire.StepState{Name: "bad", Status: "pending", JobID: second.ID, StartedAt: steps[2].StartedAt},
		wire.StepState{Name: "next", Status: "pending"},
	), steps)
	require.Equal(t, first.Payload, second.Payload)
	require.Equal(t, 1, second.DeliveryCount)
	require.Equal(t, wire.Failed, q.Get(t, first.ID).Status)

	q.CompleteStep(t, "next", nil)
	requireObject(t, `{"done":{"n":1},"bad":{},"next":{}}`, flow.Await(t, "completed").Context)
}

func TestWorkflowThatDidNotCompleteCanBeRetriedAgainAndAgain(t *testing.T) {
	t.Parallel()
	inEachFlow(t, retryableEndings, func(t *testing.T, q wire.Queue, flow wire.Flow) {
		q.Tenant.RetryWorkflow(flow.ID).OK(t)
		q.Tenant.CancelWorkflow(flow.ID).OK(t)
		q.Tenant.RetryWorkflow(flow.ID).OK(t)
		q.CompleteStep(t, "a", nil)

		require.Equal(t, 2, flow.Await(t, "completed").RetryCount)
		stats := q.Tenant.Stats().OK(t)
		require.Equal(t, []int{1, 1, 0}, []int{stats.WorkflowsCreated, stats.WorkflowsCompleted, stats.WorkflowsFailed})
	})
}

func TestRunningOrCompletedWorkflowCannotBeRetried(t *testing.T) {
	t.Parallel()
	inEachFlow(t, []wire.WorkflowStatus{"running", "completed"}, func(t *testing.T, q wire.Queue, flow wire.Flow) {
		before := flow.Get(t)
		q.Tenant.RetryWorkflow(flow.ID).Refused(t, http.StatusConflict, "conflict: ")
		require.Equal(t, before, flow.Get(t))
	})
}

func TestRetryRunsStepsThatWereSkippedForAFailure(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("good"), q.Step("bad", wire.After("good"), wire.OnFailure("skip")), q.Step("join", wire.After("good", "bad")))
	q.CompleteStep(t, "good", nil)
	q.FailStep(t, "bad")
	flow.Await(t, "partially_failed")

	q.Tenant.RetryWorkflow(flow.ID).OK(t)
	q.CompleteStep(t, "bad", nil)
	q.CompleteStep(t, "join", nil)
	flow.Await(t, "completed")
}

func TestRetriedFanOutCountsOnlyTheNewRun(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(2), q.Step("each", wire.Over("list")))
	items := claimItems(t, q, 2)
	q.Report(t, items[0].Report("complete", M{"result": M{"run": 1}}), items[1].Report("fail", M{"error": "boom"}, wire.Permanent))
	flow.Await(t, "failed")

	q.Tenant.RetryWorkflow(flow.ID).OK(t)
	require.Equal(t, &wire.Tally{Total: 2}, flow.Step(t, "each").FanOut)
	q.Report(t, claimItems(t, q, 2).Reports("complete", M{"result": M{"run": 2}})...)
	requireObject(t, `{"list":[0,0],"each":{"results":[{"run":2},{"run":2}]}}`, flow.Await(t, "completed").Context)
	require.Equal(t, &wire.Tally{Total: 2, Completed: 2}, flow.Step(t, "each").FanOut)
}

func TestRetryStartsAFreshSubWorkflow(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Nest("child", wire.Define(q.Step("inner"))))
	first := flow.Child(t, "child")
	q.FailStep(t, "inner")
	flow.Await(t, "failed")

	q.Tenant.RetryWorkflow(flow.ID).OK(t)
	second := flow.Child(t, "child")
	require.Equal(t, second.ID, q.CompleteStep(t, "inner", nil).WorkflowID)
	flow.Await(t, "completed")
	first.Is(t, "failed", Steps{"inner": "failed"})
}

func TestRetryRestartsTheDeadline(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, M{"timeout_secs": 1}, q.Step("a"))
	first := flow.Await(t, "failed")
	q.Tenant.RetryWorkflow(flow.ID).OK(t)

	second := flow.Await(t, "failed")
	require.False(t, second.DeadlineAt.Before(first.CompletedAt.Add(time.Second)))
	require.False(t, second.CompletedAt.Before(second.DeadlineAt))
}
