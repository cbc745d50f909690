package faults

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// launch starts a server in the background. The function it returns waits for
// the server to be ready or to have exited.
func launch(t *testing.T, databaseURL string) func() (*harness.Process, error) {
	t.Helper()
	cmd := harness.Command(harness.Binary(t), databaseURL)
	result := sync.OnceValues(func() (*harness.Process, error) { return harness.Launch(cmd) })
	go func() { _, _ = result() }()
	t.Cleanup(func() {
		if server, err := result(); err == nil {
			require.NoError(t, errors.Join(server.Terminate(), server.Fault()))
		}
	})
	return result
}

// requireThreeStartAtOnce starts three servers together and has a job pass
// through all of them.
func requireThreeStartAtOnce(t *testing.T, databaseURL string) {
	t.Helper()
	var queues []wire.Queue
	for _, ready := range []func() (*harness.Process, error){
		launch(t, databaseURL), launch(t, databaseURL), launch(t, databaseURL),
	} {
		server, err := ready()
		require.NoError(t, err)
		queues = append(queues, named(queueAt(server.URL), "newcomers"))
	}
	id := queues[0].Enqueue(t)
	queues[2].Worker.Complete(queues[1].Claim(t), nil).OK(t)
	require.Equal(t, wire.Completed, queues[0].Get(t, id).Status)
}

func TestServersStartingTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	requireThreeStartAtOnce(t, testdb.New(t))
}

func TestServersStartingUnderLoadDisturbNothing(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL).URL)
	traffic := wire.StartTraffic(t, q)
	traffic.AwaitFlow(t)

	// A start that altered the table would wait behind this reader.
	harness.Connect(t, databaseURL).Exec("BEGIN; SELECT FROM queueflow.jobs LIMIT 1")
	requireThreeStartAtOnce(t, databaseURL)
	require.NoError(t, traffic.Stop())
}

func TestMigrationDoesNotWaitForALockForEver(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	db, blocker := harness.Connect(t, databaseURL), harness.Connect(t, databaseURL)
	db.Exec("CREATE SCHEMA queueflow")
	blocker.Exec("BEGIN; CREATE TABLE queueflow.jobs ()")
	launch(t, databaseURL)

	const blocked = "wait_event_type = 'Lock'"
	db.Await("the migration is blocked", blocked)
	db.Exec("CREATE TEMP TABLE seen AS SELECT clock_timestamp() AS at")
	wire.Eventually(t, "the migration lets go", func() bool {
		return db.Backends(blocked+" AND query_start < (SELECT at FROM seen)") == 0
	})

	// Whether that server gave up or tries again, it left nothing half done.
	blocker.Exec("ROLLBACK")
	q := queueAt(start(t, databaseURL).URL)
	q.Worker.Complete(q.Start(t), nil).OK(t)
}
