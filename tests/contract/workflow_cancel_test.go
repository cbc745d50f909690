package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestCancelEndsAllThatIsUnfinishedBeforeItAnswers(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	idle := sibling(q)
	flow := q.LaunchWith(t, listOf(2),
		q.Step("done"), q.Step("busy", wire.After("done")), q.Step("next", wire.After("busy")),
		idle.Step("each", wire.Over("list")), wire.Gate("gate"), M{"name": "nap", "sleep_secs": 3600},
		wire.Nest("child", wire.Define(wire.Nest("grandchild", wire.Define(idle.Step("inner"))))),
	)
	q.CompleteStep(t, "done", nil)
	busy := q.Claim(t)
	q.Tenant.CancelWorkflow(flow.ID).OK(t)

	flow.Is(t, "cancelled", Steps{
		"done": "completed", "busy": "cancelled", "next": "cancelled",
		"each": "cancelled", "gate": "cancelled", "nap": "cancelled", "child": "cancelled",
	})
	require.NotZero(t, flow.Get(t).CompletedAt)
	require.Equal(t, "cancelled by user", flow.Step(t, "next").Error)
	require.Equal(t, &wire.Tally{Total: 2, Failed: 2}, flow.Step(t, "each").FanOut)
	requireJobCancelled(t, q, busy.Job.ID, "cancelled by user")
	q.Worker.Complete(busy, nil).Refused(t, http.StatusConflict)

	grandchild := flow.Child(t, "child").Child(t, "grandchild")
	grandchild.Is(t, "cancelled", Steps{"inner": "cancelled"})
	require.Equal(t, "parent workflow ended", grandchild.Get(t).ErrorMessage)
	require.Empty(t, idle.Take(t, 10))
	require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
}

func TestEndedWorkflowCannotBeCancelled(t *testing.T) {
	t.Parallel()
	inEachFlow(t, workflowEndings, func(t *testing.T, q wire.Queue, flow wire.Flow) {
		before := flow.Get(t)
		q.Tenant.CancelWorkflow(flow.ID).Refused(t, http.StatusConflict, "conflict: ", string(before.Status))
		require.Equal(t, before, flow.Get(t))
	})
}

func TestDeadlineFailsTheWorkflowAndCancelsItsSteps(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, M{"timeout_secs": 1}, q.Step("a"), q.Step("b", wire.After("a")), wire.Nest("child", nested(0)))

	got := flow.Reaches(t, "failed", Steps{"a": "cancelled", "b": "cancelled", "child": "cancelled"})
	require.Equal(t, "workflow timed out after 1s", got.ErrorMessage)
	require.Equal(t, 1, got.TimeoutSecs)
	require.Equal(t, got.CreatedAt.Add(time.Second), got.DeadlineAt)
	require.False(t, got.CompletedAt.Before(got.DeadlineAt))
	require.Equal(t, "workflow timed out", flow.Step(t, "b").Error)
	requireJobCancelled(t, q, flow.Step(t, "a").JobID, "workflow timed out")
	flow.Child(t, "child").Is(t, "cancelled", Steps{"innermost": "cancelled"})
}

func TestDeadlineLeavesAnEndedWorkflowAlone(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	brief := M{"timeout_secs": 1}
	flow := q.LaunchWith(t, brief, q.Step("a", never))
	before := flow.Await(t, "completed")

	q.LaunchWith(t, brief, q.Step("a")).Await(t, "failed")
	require.Equal(t, before, flow.Get(t))
}
