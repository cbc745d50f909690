package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// never is a condition that no context in these tests meets.
var never = M{"when": M{"path": "absent"}}

var (
	retryableEndings = []wire.WorkflowStatus{"failed", "partially_failed", "cancelled"}
	workflowEndings  = append([]wire.WorkflowStatus{"completed"}, retryableEndings...)
)

// flowIn makes a workflow of one step, "a", that stays in the given status.
func flowIn(t *testing.T, q wire.Queue, status wire.WorkflowStatus) wire.Flow {
	t.Helper()
	step := q.Step("a")
	if status == "partially_failed" {
		step = step.With(wire.OnFailure("skip"))
	}
	flow := q.Launch(t, step)
	switch status {
	case "running":
		q.ClaimSteps(t, "a")
	case "completed":
		q.CompleteStep(t, "a", nil)
	case "cancelled":
		q.Tenant.CancelWorkflow(flow.ID).OK(t)
	default:
		q.FailStep(t, "a")
	}
	flow.Await(t, status)
	return flow
}

// inEachFlow is [inEach] for workflows.
func inEachFlow(t *testing.T, statuses []wire.WorkflowStatus, test func(*testing.T, wire.Queue, wire.Flow)) {
	t.Helper()
	for _, status := range statuses {
		t.Run(string(status), func(t *testing.T) {
			q := newQueue(t)
			test(t, q, flowIn(t, q, status))
		})
	}
}

// requireObject compares JSON without regard to the order of members.
func requireObject(t *testing.T, want string, got wire.Object) {
	t.Helper()
	require.JSONEq(t, want, string(got))
}

func requireJobCancelled(t *testing.T, q wire.Queue, id, message string) {
	t.Helper()
	job := q.Get(t, id)
	require.Equal(t, wire.Cancelled, job.Status)
	require.Equal(t, message, job.ErrorMessage)
}
