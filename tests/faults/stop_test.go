package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestGracefulStopEndsWaitsAndAnswersWhatIsInFlight(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	server := start(t, databaseURL)
	q, survivor := queueAt(server.URL), queueAt(start(t, databaseURL).URL)
	running := q.Start(t).Job
	stream := q.Tenant.Watch(t, running.ID)
	stream.Next(t)
	poll, wait := named(q, "idle").Poll(), q.WaitFor(running.ID)
	create, commit := holdCreate(t, databaseURL, q)

	exited := make(chan error, 1)
	go func() { exited <- server.Terminate() }()
	require.Empty(t, poll.Reply().OK(t).Jobs)
	require.Equal(t, running, wait.Reply().OK(t))
	stream.Ends(t)
	require.NotEqual(t, http.StatusOK, q.Tenant.Ready().Status)

	commit()
	id := create.Reply().OK(t).JobID
	require.NoError(t, <-exited)
	require.Equal(t, wire.Pending, survivor.Get(t, id).Status)
	require.Equal(t, running, survivor.Get(t, running.ID))
}

func TestGracefulStopLetsBuiltInTasksFinish(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL).URL)
	demo := start(t, databaseURL, "--demo", "--default-queue="+q.Name)
	id := q.Enqueue(t, M{"task_name": "sleep", "payload": M{"duration": 2}})
	// Leased is not yet started, but it has started once a later job is done.
	q.Await(t, q.Enqueue(t, M{"task_name": "echo"}), wire.Completed)

	demo.Stop()
	require.Equal(t, []wire.Outcome{"completed"}, q.Tenant.Attempts(id).OK(t).Outcomes())
}

func TestWhatWasAcknowledgedSurvivesAKill(t *testing.T) {
	t.Parallel()
	server := start(t, testdb.New(t))
	q := queueAt(server.URL)
	held := q.Start(t)
	traffic := wire.StartTraffic(t, q)
	traffic.AwaitFlow(t)

	server.Kill()
	_ = traffic.Stop() // The calls in flight have failed.
	server.Restart()

	for id, status := range traffic.Acknowledged() {
		job := q.Get(t, id)
		if status == wire.Completed {
			require.Equal(t, wire.Completed, job.Status)
		}
	}
	q.Worker.Complete(held, nil).OK(t)
}
