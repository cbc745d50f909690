package faults

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// fleet is two servers and two daemons on one database.
type fleet struct {
	a, b             wire.Queue // one queue, through each server
	servers, daemons []*harness.Server
}

func startFleet(t *testing.T, flags ...string) (f fleet) {
	t.Helper()
	databaseURL := testdb.New(t)
	for range 2 {
		f.servers = append(f.servers, start(t, databaseURL, "--mode=api"))
		f.daemons = append(f.daemons, start(t, databaseURL, append(flags, "--mode=daemon")...))
	}
	f.a, f.b = queueAt(f.servers[0].URL), queueAt(f.servers[1].URL)
	return f
}

// crash kills every process and then starts them all again.
func (f fleet) crash() {
	processes := slices.Concat(f.daemons, f.servers)
	for _, process := range processes {
		process.Kill()
	}
	for _, process := range processes {
		process.Restart()
	}
}

// whileFrozen runs f with a process suspended, its connections and locks held.
func whileFrozen(t *testing.T, process *harness.Server, f func()) {
	t.Helper()
	require.NoError(t, syscall.Kill(process.PID(), syscall.SIGSTOP))
	defer func() { require.NoError(t, syscall.Kill(process.PID(), syscall.SIGCONT)) }()
	f()
}

// launchMany starts n workflows of the steps.
func launchMany(t *testing.T, q wire.Queue, n int, steps ...M) []wire.Flow {
	t.Helper()
	flows := make([]wire.Flow, n)
	for i := range flows {
		flows[i] = q.Launch(t, steps...)
	}
	return flows
}

// awaitAdvance returns once a daemon has advanced a workflow whose job ended
// just now, having had its chance at every older one. It works as another
// tenant, so it leaves the counts of q's alone.
func awaitAdvance(t *testing.T, q wire.Queue) {
	t.Helper()
	canary := named(q, "canary")
	canary.Tenant = canary.Tenant.As(harness.GlobexToken)
	flow := canary.Launch(t, canary.Step("canary"))
	canary.CompleteStep(t, "canary", nil)
	flow.Await(t, "completed")
}
