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

// requireOutageIsFree leases two jobs, has outage take the service away for
// longer than the leases last, and checks that the worker which comes back
// keeps its job while the one that does not still loses it.
func requireOutageIsFree(t *testing.T, q wire.Queue, outage func(length time.Duration)) {
	t.Helper()
	const leaseSecs = 6
	q.Fill(t, 2)
	alive, dead := q.Claim(t, M{"lease_secs": leaseSecs}), q.Claim(t, M{"lease_secs": leaseSecs})

	outage(leaseSecs * time.Second)
	awaitJanitor(t, q)

	require.Equal(t, wire.Running, q.Worker.Heartbeat(alive, 600).OK(t).Status)
	q.Await(t, dead.Job.ID, wire.Retrying)
	q.Worker.Complete(alive, nil).OK(t)
	require.Equal(t, []wire.Outcome{"completed"}, q.Tenant.Attempts(alive.Job.ID).OK(t).Outcomes())
}

func TestHandlerOutageCostsALiveWorkerNothing(t *testing.T) {
	t.Parallel()
	for name, modes := range map[string][]string{
		"while the daemon runs": {"api", "daemon"},
		"with the daemon":       {"all"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			databaseURL := testdb.New(t)
			handlers := wire.Map(modes, func(mode string) *harness.Server { return start(t, databaseURL, "--mode="+mode) })[0]
			requireOutageIsFree(t, queueAt(handlers.URL), func(length time.Duration) {
				handlers.Kill()
				time.Sleep(length)
				handlers.Restart()
			})
		})
	}
}

func TestDatabaseOutageCostsALiveWorkerNothing(t *testing.T) {
	t.Parallel()
	db := harness.NewDatabase(t, nil)
	q := queueAt(start(t, db.URL).URL)
	requireOutageIsFree(t, q, func(length time.Duration) {
		db.Stop()
		time.Sleep(length)
		db.Start()
		awaitHealth(t, q)
	})
}

func awaitHealth(t *testing.T, q wire.Queue) {
	t.Helper()
	wire.Eventually(t, "the server is healthy", func() bool { return q.Tenant.Health().Status == http.StatusOK })
}

func requireUnavailable[T any](t *testing.T, reply wire.Reply[T], mention string) {
	t.Helper()
	reply.Refused(t, http.StatusServiceUnavailable, mention)
	require.Regexp(t, `^\d+$`, reply.Header.Get("Retry-After"))
}

func TestServerRidesOutADatabaseRestart(t *testing.T) {
	t.Parallel()
	db := harness.NewDatabase(t, nil)
	server := start(t, db.URL)
	q := queueAt(server.URL)
	lease := q.Start(t)
	acknowledged := q.Fill(t, 20)
	awaitMetrics(t, server, metrics{"store_up": 1, `queue_pending_jobs{queue="work"}`: 20})
	poll, wait := named(q, "idle").Poll(), q.WaitFor(lease.Job.ID)

	db.Stop()
	requireUnavailable(t, q.Tenant.Create(q.Job()), "database")
	requireUnavailable(t, q.Tenant.Job(lease.Job.ID), "database")
	requireUnavailable(t, q.Worker.Lease(q.Name, M{}), "database")
	requireUnavailable(t, q.Worker.Complete(lease, nil), "database")
	requireUnavailable(t, q.Tenant.Health(), "database unavailable")
	requireUnavailable(t, q.Tenant.Ready(), "database not ready")
	awaitMetrics(t, server, metrics{"store_up": 0})
	require.NotContains(t, scrape(t, server), `queue_pending_jobs{queue="work"}`)

	db.Start()
	awaitHealth(t, q)
	q.Tenant.Ready().OK(t)
	q.Worker.Complete(lease, nil).OK(t)
	require.Equal(t, acknowledged, q.Take(t, 100).IDs())
	named(q, "idle").Enqueue(t)
	awaitMetrics(t, server, metrics{"store_up": 1})

	// Calls that were waiting may have lasted or been told to come back.
	require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, poll.Reply().Status)
	require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, wait.Reply().Status)
}
