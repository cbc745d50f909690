package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// eventOf returns the frame that describes a workflow as it stands.
func eventOf(t *testing.T, flow wire.Flow) wire.WorkflowEvent {
	t.Helper()
	got := flow.Get(t)
	return wire.WorkflowEvent{WorkflowID: got.ID, Status: got.Status, ErrorMessage: got.ErrorMessage, Steps: flow.Tenant.Steps(got.ID).OK(t).Steps}
}

func TestStreamFollowsAWorkflowToItsEnd(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(2), q.Step("a"), q.Step("each", wire.After("a"), wire.Over("list")))
	stream := q.Tenant.WatchWorkflow(t, flow.ID)
	requireFrame := func() wire.WorkflowEvent {
		t.Helper()
		frame := stream.Next(t)
		require.Equal(t, eventOf(t, flow), frame)
		return frame
	}

	requireFrame()
	lease := q.Claim(t)
	require.EqualValues(t, "running", requireFrame().Steps[0].Status)
	q.Worker.Heartbeat(lease, 600).OK(t) // no change, so no frame
	q.Worker.Complete(lease, nil).OK(t)
	require.EqualValues(t, "completed", requireFrame().Steps[0].Status)
	items := claimItems(t, q, 2)
	require.EqualValues(t, "running", requireFrame().Steps[1].Status)
	q.Worker.Complete(items[0], nil).OK(t)
	require.Equal(t, 1, requireFrame().Steps[1].FanOut.Completed)
	q.Worker.Fail(items[1], "line one\nline two", wire.Permanent).OK(t)
	require.EqualValues(t, "failed", requireFrame().Status)
	stream.Ends(t)
}

func TestStreamOfAnEndedWorkflowIsOneFrame(t *testing.T) {
	t.Parallel()
	inEachFlow(t, workflowEndings, func(t *testing.T, q wire.Queue, flow wire.Flow) {
		stream := q.Tenant.WatchWorkflow(t, flow.ID)
		require.Equal(t, eventOf(t, flow), stream.Next(t))
		stream.Ends(t)
	})
}
