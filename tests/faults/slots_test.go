package faults

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

// requireOneSlot checks that the running job holds the only slot, and hands it
// on to just one of those waiting.
func requireOneSlot(t *testing.T, q wire.Queue, running wire.Leases) {
	t.Helper()
	require.Len(t, running, 1)
	require.Empty(t, q.Take(t, 10).IDs())
	q.Worker.Complete(running[0], nil).OK(t)
	require.Len(t, q.Take(t, 10).IDs(), 1)
}

func TestSlotIsFreedOnceHoweverItsJobEnds(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	report := func(action string, fields ...M) func(*testing.T, wire.Queue, wire.Lease) {
		return func(t *testing.T, q wire.Queue, lease wire.Lease) { q.Report(t, lease.Report(action, fields...)) }
	}
	endings := map[string]struct {
		config Config
		end    func(*testing.T, wire.Queue, wire.Lease)
	}{
		"completion":   {end: report("complete")},
		"retry":        {end: report("fail", M{"error": "boom"})},
		"death":        {end: report("fail", M{"error": "boom"}, wire.Permanent)},
		"release":      {end: report("release")},
		"snooze":       {end: report("release", M{"delay_secs": 1})},
		"expiry":       {end: report("heartbeat", M{"extend_secs": 1})},
		"final expiry": {Config{"max_retries": 0}, report("heartbeat", M{"extend_secs": 1})},
		"timeout":      {Config{"timeout": 1, "enforce_timeout": true}, report("heartbeat", M{"extend_secs": 600})},
		"cancel":       {end: func(t *testing.T, q wire.Queue, lease wire.Lease) { q.Tenant.Cancel(lease.Job.ID).OK(t) }},
		"bulk cancel": {end: func(t *testing.T, q wire.Queue, _ wire.Lease) {
			require.Equal(t, 1, q.Tenant.CancelMany(M{"queue": q.Name, "status": "running"}).OK(t).Cancelled)
		}},
		"delete": {end: func(t *testing.T, q wire.Queue, lease wire.Lease) {
			q.Tenant.Delete(lease.Job.ID).Refused(t, http.StatusConflict)
			q.Tenant.Cancel(lease.Job.ID).OK(t)
			q.Tenant.Delete(lease.Job.ID).OK(t)
		}},
	}
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			underEach(t, f.a, f.b, oneAtATime, func(t *testing.T, a, b wire.Queue) {
				holder := a.Start(t, wire.Key("a"), wire.RetryAtOnce, ending.config)
				a.Fill(t, 3, wire.Key("a"))
				poll := b.Poll()
				ending.end(t, a, holder)
				requireOneSlot(t, b, poll.Reply().OK(t).Jobs)
			})
		})
	}
}

func TestSlotIsFreedWhenItsWorkflowIsCancelled(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	underEach(t, a, b, oneAtATime, func(t *testing.T, a, b wire.Queue) {
		flow := a.Launch(t, a.Step("x", M{"config": wire.Key("a")}), a.Step("y", M{"config": wire.Key("a")}))
		a.Claim(t)
		a.Fill(t, 3, wire.Key("a"))
		a.Tenant.CancelWorkflow(flow.ID).OK(t)
		flow.Await(t, "cancelled")
		requireOneSlot(t, b, b.Gather(t, 1))
	})
}

func TestRacingEndingsFreeEachSlotOnce(t *testing.T) {
	t.Parallel()
	const keys, rounds = 8, 10
	a, b := twoServers(t, testdb.New(t))
	limits := map[string]M{"concurrency": {"concurrency": keys}, "key_concurrency": {"key_concurrency": 1}, "fifo": {"fifo": "skip"}}
	underEach(t, a, b, limits, func(t *testing.T, a, b wire.Queue) {
		a.Tenant.CreateBatch(mixed(a, keys*(rounds+1), keys)...).OK(t)
		for round := range rounds {
			leases := a.Take(t, 100)
			require.Len(t, leases, keys, "round %d", round)
			for _, status := range wire.Race(3*keys, func(i int) int {
				q, lease := alternate(i, a, b), leases[i/3]
				switch i % 3 {
				case 0:
					return q.Tenant.Cancel(lease.Job.ID).Status
				case 1:
					return q.Worker.Complete(lease, nil).Status
				}
				return q.Worker.Fail(lease, "boom", M{"retry_after_secs": 3600}).Status
			}) {
				require.Contains(t, []int{http.StatusNoContent, http.StatusConflict}, status)
			}
		}
	})
}

func TestSlotsAndTokensSurviveACrashInMidFlow(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	rated := named(f.a, "rated")
	rated.Set(t, M{"rate": wire.Rate(2, time.Hour)})
	rated.Fill(t, 3)
	require.Len(t, rated.Take(t, 10), 2)

	f.a.Set(t, M{"concurrency": 6, "key_concurrency": 2})
	f.a.Tenant.CreateBatch(mixed(f.a, 1000, 3)...).OK(t)
	kept := f.a.Claim(t)
	var cycles atomic.Int32
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() {
			var reply wire.Exchanged
			for err := error(nil); err == nil; cycles.Add(1) {
				request := M{"reports": reply.Jobs.Reports("release"), "max_jobs": 1, "lease_secs": 1}
				reply, err = alternate(i, f.a, f.b).Worker.Exchange(f.a.Name, request).Value()
			}
		})
	}
	wire.Eventually(t, "jobs are flowing", func() bool { return cycles.Load() > 100 })
	for _, server := range f.servers {
		server.Kill()
	}
	workers.Wait()
	f.crash()

	leases := append(f.b.Gather(t, 5), kept)
	require.Equal(t, map[string]int{"key-0": 2, "key-1": 2, "key-2": 2}, leases.PerKey())
	require.Empty(t, f.a.Take(t, 10))
	require.Empty(t, rated.Take(t, 10))
}

func TestHungHandlerLosesItsJobThoughItHeartbeats(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	id := f.a.Enqueue(t, Config{"timeout": 1, "enforce_timeout": true, "retry_delay_secs": 600})
	hung := f.a.Claim(t, M{"lease_secs": 1})
	beats := 0
	wire.Eventually(t, "a heartbeat is refused", func() bool {
		beats++
		return alternate(beats, f.a, f.b).Worker.Heartbeat(hung, 600).Status == http.StatusConflict
	})

	job := f.b.Await(t, id, wire.Retrying)
	require.Equal(t, "job exceeded its timeout", job.ErrorMessage)
	require.Zero(t, job.RetryCount)
	f.b.Worker.Complete(hung, nil).Refused(t, http.StatusConflict)
}

func TestDeadlinesBindWithNoDaemon(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	underEach(t, a, b, map[string]M{"no limits": {}, "limits": {"concurrency": 1, "key_concurrency": 1}}, func(t *testing.T, a, b wire.Queue) {
		a.Fill(t, 3, wire.Key("a"), Config{"start_by": time.Now().Add(-time.Hour)})
		id := a.Enqueue(t, wire.Key("a"), Config{"timeout": 1, "enforce_timeout": true})
		hung := b.Claim(t)
		require.Equal(t, id, hung.Job.ID)
		wire.Eventually(t, "a heartbeat is refused", func() bool { return a.Worker.Heartbeat(hung, 600).Status == http.StatusConflict })
	})
}
