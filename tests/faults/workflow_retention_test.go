package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// briefRetention keeps what has ended for about a third of a second.
var briefRetention = []string{"--retention-hours=0.0001", "--retention-interval-secs=0.1"}

func awaitGone[T any](t *testing.T, read func(id string) wire.Reply[T], id string) {
	t.Helper()
	wire.Eventually(t, id+" is removed", func() bool { return read(id).Status == http.StatusNotFound })
}

// awaitRetention returns once a job and a workflow that ended just now have
// been removed, which proves that every older one has been considered.
func awaitRetention(t *testing.T, q wire.Queue) {
	t.Helper()
	canary := named(q, "canary")
	job, flow := canary.Enqueue(t), canary.Launch(t, wire.Gate("go"))
	q.Tenant.Cancel(job).OK(t)
	q.Tenant.Signal(flow.ID, "go", nil).OK(t)
	awaitGone(t, q.Tenant.Job, job)
	awaitGone(t, q.Tenant.Workflow, flow.ID)
}

func TestRetentionKeepsAllOfAWorkflowUntilItEnds(t *testing.T) {
	t.Parallel()
	q := startFleet(t, briefRetention...).a
	definition := wire.Define(
		q.Step("first"), q.Step("each", wire.Over("rows")), wire.Nest("child", wire.Define(q.Step("inner"))),
		q.Step("last", wire.After("first", "each", "child")),
	).With(wire.Given(rows(2)))
	keyed := q.Tenant.Keyed("k")
	flow := wire.Flow{ID: keyed.CreateWorkflow(definition).OK(t).WorkflowID, Tenant: q.Tenant}
	child := flow.Child(t, "child")
	leases := q.ClaimSteps(t, "first", "inner", "each", "each")
	q.Report(t, leases[:3].Reports("complete", M{"result": M{"n": 1}})...)
	child.Await(t, "completed")

	awaitRetention(t, q)
	child.Is(t, "completed", wire.Statuses{"inner": "completed"})
	for _, id := range leases[:3].IDs() {
		require.Equal(t, wire.Completed, q.Get(t, id).Status)
	}
	q.Worker.Complete(leases[3], M{"n": 1}).OK(t)
	last := q.CompleteStep(t, "last", nil)
	require.JSONEq(t, `{"_context":{
		"rows": [0,0], "first": {"n":1}, "each": {"results":[{"n":1},{"n":1}]},
		"child": {"_parent":{"rows":[0,0]},"inner":{"n":1}}
	}}`, string(last.Payload))

	awaitGone(t, q.Tenant.Workflow, flow.ID)
	awaitGone(t, q.Tenant.Workflow, child.ID)
	for _, id := range append(leases.IDs(), last.ID) {
		awaitGone(t, q.Tenant.Job, id)
	}
	require.Zero(t, q.Tenant.Stats().OK(t))
	require.NotEqual(t, flow.ID, keyed.CreateWorkflow(definition).OK(t).WorkflowID, "the key went with its workflow")
}

func TestStepsDeadLetterOutlivesItsWorkflowAndKeepsItsContext(t *testing.T) {
	t.Parallel()
	q := startFleet(t, briefRetention...).a
	flow := q.Launch(t, findThenFanOut(q)...)
	found := q.CompleteStep(t, "find", rows(1).With(M{"page": 7}))
	dead := q.FailStep(t, "each")
	require.Contains(t, dead.Payload, `"_context":{"find":{"page":7}}`)

	awaitGone(t, q.Tenant.Workflow, flow.ID)
	awaitGone(t, q.Tenant.Job, found.ID)
	awaitRetention(t, q)
	require.Equal(t, dead.Payload, q.Get(t, dead.ID).Payload)
	letters := q.Tenant.DeadLetters("").OK(t).DeadLetters
	require.Len(t, letters, 1)

	q.Tenant.Replay(letters[0].ID).OK(t)
	awaitGone(t, q.Tenant.Job, dead.ID)
	replay := q.Claim(t).Job
	require.Equal(t, dead.Payload, replay.Payload)
	require.Empty(t, replay.WorkflowID)
}
