package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestHorizonMetricShowsAHeldSnapshotUntilItEnds(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	server, reader := start(t, databaseURL), harness.Connect(t, databaseURL)
	age := func() float64 { return scrape(t, server)["vacuum_horizon_age_transactions"] }

	reader.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM queueflow.job_status`)
	harness.Connect(t, databaseURL).Exec(`DO $$ BEGIN FOR i IN 1 .. 20000 LOOP
		SET LOCAL synchronous_commit = off; PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$`)
	wire.Eventually(t, "the snapshot shows", func() bool { return age() >= 20000 })
	reader.Exec(`COMMIT`)
	wire.Eventually(t, "the snapshot is gone", func() bool { return age() < 20000 })
}

// Multixacts are counted for a whole server, so this test has its own.
func TestLoadOnOneQueueAndWorkflowMakesHardlyAnyMultixacts(t *testing.T) {
	t.Parallel()
	db := harness.NewDatabase(t, nil)
	a, b := twoServers(t, db.URL)
	a.Set(t, M{"concurrency": 50, "events": true})
	flow := a.LaunchWith(t, wire.Given(M{"items": make([]int, 200)}), a.Step("each", wire.Over("items")))
	for _, traffic := range []*wire.Traffic{wire.StartTraffic(t, a), wire.StartTraffic(t, b)} {
		traffic.AwaitFlow(t)
	}
	flow.Await(t, "completed")
	require.Less(t, harness.Connect(t, db.URL).Number(`SELECT mxid_age(datminmxid) FROM pg_database WHERE datname = current_database()`), 10)
}
