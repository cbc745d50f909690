package faults

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestNoWakeUpIsLostBetweenAnEmptyClaimAndTheWait(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	for round := range 40 {
		// The enqueue lands at a different point of the poll each time.
		created := make(chan wire.Reply[wire.Created], 1)
		time.AfterFunc(time.Duration(round)*50*time.Microsecond, func() {
			created <- alternate(round, a, b).Tenant.Create(a.Job())
		})
		lease := a.Claim(t)
		require.Equal(t, (<-created).OK(t).JobID, lease.Job.ID)
	}
}

func TestPollWakesForWhatAnotherServerMakesClaimable(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	lease := b.Start(t, wire.RetryAtOnce)
	b.Enqueue(t, wire.RunIn(6*time.Hour)) // must not set the poll's alarm

	for name, free := range map[string]func(){
		"a retry":           func() { b.Worker.Fail(lease, "boom").OK(t) },
		"a release":         func() { b.Report(t, lease.Report("release")) },
		"a one-second wait": func() { b.Report(t, lease.Report("release", M{"delay_secs": 1})) },
		"an expiry":         func() { b.Worker.Heartbeat(lease, 1).OK(t) },
		"a resume": func() {
			b.Tenant.Pause(b.Name).OK(t)
			b.Report(t, lease.Report("release"))
			b.Tenant.Resume(b.Name).OK(t)
		},
	} {
		poll := a.Poll()
		free()
		leases := poll.Reply().OK(t).Jobs
		require.Equal(t, []string{lease.Job.ID}, leases.IDs(), "after %s", name)
		lease = leases[0]
	}
}

func TestPollsOutliveTheListeningConnection(t *testing.T) {
	t.Parallel()
	const listening = "query ILIKE 'listen%'"
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL)
	db := harness.Connect(t, databaseURL)
	poll := a.Poll()
	wire.Eventually(t, "both servers listen", func() bool { return db.Backends(listening) == 2 })

	db.Exec("CREATE TEMP TABLE cut AS SELECT clock_timestamp() AS at")
	db.Terminate(listening)
	id := b.Enqueue(t)
	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
	wire.Eventually(t, "both servers listen again", func() bool {
		return db.Backends(listening+" AND query_start > (SELECT at FROM cut)") == 2
	})
}

func TestWaitAndStreamSeeAJobThatEndsAsTheyBegin(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	a.Fill(t, 20)
	for round, lease := range a.Take(t, 20) {
		completed := make(chan wire.Reply[wire.None], 1)
		time.AfterFunc(time.Duration(round)*100*time.Microsecond, func() {
			completed <- alternate(round, a, b).Worker.Complete(lease, nil)
		})
		if round/2%2 == 0 {
			require.Equal(t, wire.Completed, a.Tenant.Wait(lease.Job.ID, wire.LongestWait).OK(t).Status)
		} else {
			stream := a.Tenant.Watch(t, lease.Job.ID)
			if stream.Next(t).Status != wire.Completed {
				require.Equal(t, wire.Completed, stream.Next(t).Status)
			}
			stream.Ends(t)
		}
		(<-completed).OK(t)
	}
}

func TestWaitEndsWhenItsJobIsDeletedBeforeItLooksAgain(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	waiter := start(t, databaseURL)
	a, b := queueAt(waiter.URL), queueAt(start(t, databaseURL).URL)
	id := a.Enqueue(t)
	wait := a.WaitFor(id)
	whileFrozen(t, waiter, func() {
		b.Tenant.Cancel(id).OK(t)
		b.Tenant.Delete(id).OK(t)
	})
	wait.Reply().Refused(t, http.StatusNotFound)
}
