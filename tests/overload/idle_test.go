package overload

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

// Each poll is on a queue of its own and each stream on a job of its own, so none can share another's query.
func TestIdlePollsAndStreamsCostTheDatabaseLittle(t *testing.T) {
	databaseURL := testdb.New(t)
	s := newScene(t, databaseURL)
	const poll = `{"wait_secs": 30}`
	var ids []string
	for len(ids) < idleClients/2 {
		ids = append(ids, s.Fill(t, 500, wire.RunIn(time.Hour))...)
	}
	var streams, polls []line
	for _, id := range ids {
		streams = append(streams, s.send(t, s.Tenant, "GET /jobs/"+id+"/events", 0, ""))
		require.Equal(t, http.StatusOK, streams[len(streams)-1].head(t).StatusCode)
	}
	for i := range ids {
		polls = append(polls, s.send(t, s.Worker, fmt.Sprintf("POST /queues/idle-%d/lease", i), len(poll), poll))
	}
	db := connect(t, databaseURL)
	wire.Eventually(t, "every poll has begun", func() bool { return db.count(`SELECT count(*) FROM queueflow.polls`) > len(polls) })

	// A poll of their own would give each queue four transactions a second.
	wire.Eventually(t, "the database is nearly idle", func() bool {
		const transactions = `SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()`
		before := db.count(transactions)
		time.Sleep(2 * time.Second)
		return db.count(transactions)-before < 200
	})

	// Nothing announces a job that falls due, so only the poll can find this one.
	last := s.Queue
	last.Name = fmt.Sprint("idle-", len(polls)-1)
	id := last.Enqueue(t, wire.RunIn(500*time.Millisecond))
	leased, err := io.ReadAll(polls[len(polls)-1].head(t).Body)
	require.NoError(t, err)
	require.Contains(t, string(leased), id)

	s.workerGetsThrough(t)
	s.staysUnder(t, 100+idleClients*0.08)
	hangUp(append(streams, polls...))
	s.recovers(t)
}
