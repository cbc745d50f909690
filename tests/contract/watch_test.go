package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestStreamFollowsAJobToItsEnd(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, wire.RetryAtOnce)
	stream := q.Tenant.Watch(t, id)
	requireFrame := func(status wire.Status) {
		t.Helper()
		frame := stream.Next(t)
		require.Equal(t, status, frame.Status)
		require.Equal(t, q.Get(t, id), frame)
	}

	requireFrame(wire.Pending)
	lease := q.Claim(t)
	requireFrame(wire.Running)
	q.Worker.Heartbeat(lease, 600).OK(t) // no change of status, so no frame
	q.Worker.Fail(lease, "line one\nline two").OK(t)
	requireFrame(wire.Retrying)
	lease = q.Claim(t)
	requireFrame(wire.Running)
	q.Worker.Complete(lease, M{"ok": true}).OK(t)
	requireFrame(wire.Completed)
	stream.Ends(t)
}

func TestStreamOfAFinishedJobIsOneFrame(t *testing.T) {
	t.Parallel()
	inEach(t, finalStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		stream := q.Tenant.Watch(t, lease.Job.ID)
		require.Equal(t, lease.Job, stream.Next(t))
		stream.Ends(t)
	})
}

func TestFrameIsOneLineHoweverThePayloadWasLaidOut(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Tenant.Create(verbatimJob(q, "{\n\n  \"a\": \"b c\"\r\n}")).OK(t).JobID
	payload := q.Tenant.Watch(t, id).Next(t).Payload
	require.JSONEq(t, `{"a":"b c"}`, string(payload))
	require.NotContains(t, payload, "\r", "a carriage return ends a line too")
}

func TestWaitReturnsWhenTheJobEnds(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, end := range []func(wire.Lease) wire.Reply[wire.None]{
		func(l wire.Lease) wire.Reply[wire.None] { return q.Worker.Complete(l, M{"ok": true}) },
		func(l wire.Lease) wire.Reply[wire.None] { return q.Worker.Fail(l, "boom", wire.Permanent) },
		func(l wire.Lease) wire.Reply[wire.None] { return q.Tenant.Cancel(l.Job.ID) },
	} {
		id := q.Enqueue(t, wire.RetryAtOnce)
		wait := q.WaitFor(id)
		q.Worker.Fail(q.Claim(t), "not the end").OK(t)
		end(q.Claim(t)).OK(t)
		require.Equal(t, q.Get(t, id), wait.Reply().OK(t))
	}
}

func TestWaitOnAFinishedJobReturnsIt(t *testing.T) {
	t.Parallel()
	inEach(t, finalStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		require.Equal(t, lease.Job, q.Tenant.Wait(lease.Job.ID, 9999).OK(t))
	})
}

func TestWaitThatRunsOutReturnsTheJobAsItStands(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	job := jobIn(t, q, wire.Running).Job
	for _, secs := range []int{-1, 0, 1} {
		require.Equal(t, job, q.Tenant.Wait(job.ID, secs).OK(t))
	}
}

func TestWaitWaitsByDefault(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	wait := wire.Begin(q.Tenant, route{"GET", "/jobs/" + id + "/wait", nil}.send)
	q.Tenant.Cancel(id).OK(t)

	var job wire.Job
	require.NoError(t, wire.Decode([]byte(wait.Reply().OK(t)), &job))
	require.Equal(t, wire.Cancelled, job.Status)
}
