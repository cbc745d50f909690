package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// PostgreSQL cannot undo a commit that is waiting for its standby. If the wait is broken off, the
// commit shows on the primary though a failover would lose it, so it must not be acknowledged:
// neither to its own caller, nor to a repeat that finds the work done and has nothing to commit.
func TestNothingIsAcknowledgedBeforeTheStandbyHasIt(t *testing.T) {
	t.Parallel()
	db := harness.NewReplicatedDatabase(t)
	q := queueAt(start(t, db.URL, "--mode=api").URL)
	completing, failing, keyed := q.Start(t), q.Start(t), q.Tenant.Keyed("once")
	calls := map[string]func() int{
		"job":      func() int { return keyed.Create(q.Job()).Status },
		"batch":    func() int { return keyed.CreateBatch(q.Job()).Status },
		"workflow": func() int { return keyed.CreateWorkflow(wire.Define(q.Step("only"))).Status },
		"complete": func() int { return q.Worker.Complete(completing, nil).Status },
		"fail":     func() int { return q.Worker.Fail(failing, "no luck", wire.Permanent).Status },
	}

	db.Isolate()
	operator := harness.Connect(t, db.URL)
	for name, call := range calls {
		for _, try := range []string{"first", "repeat"} {
			status := make(chan int, 1)
			go func() { status <- call() }()
			wire.Eventually(t, "the call is answered", func() bool {
				operator.Exec(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
				return len(status) > 0
			})
			if got := <-status; got != http.StatusServiceUnavailable {
				t.Errorf("%s, %s try: status %d while the standby is cut off", name, try, got)
			}
		}
	}
	require.Equal(t, 5, q.Tenant.Stats().OK(t).JobsCreated, "the primary shows what was not acknowledged")

	db.FailOver()
	db.AddStandby()
	awaitHealth(t, q)
	require.Equal(t, 2, q.Tenant.Stats().OK(t).JobsCreated, "the standby never had it")
	for name, call := range calls {
		for range 2 {
			wire.Eventually(t, name+" is acknowledged", func() bool { return call()/100 == 2 })
		}
	}
	stats := q.Tenant.Stats().OK(t)
	require.Equal(t, []int{5, 1, 1}, []int{stats.JobsCreated, stats.JobsCompleted, stats.JobsFailed})
}
