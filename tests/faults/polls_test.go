package faults

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestIdlePollsHoldNoConnections(t *testing.T) {
	t.Parallel()
	const queues, pollsPerQueue = 10, 100
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL).URL)
	queue := func(i int) wire.Queue { return named(q, fmt.Sprint("idle-", i%queues)) }
	polls := wire.Race(queues*pollsPerQueue, func(i int) wire.Call[wire.Leased] { return queue(i).Poll() })

	q.Worker.Complete(q.Start(t), nil).OK(t)
	require.LessOrEqual(t, harness.Connect(t, databaseURL).Backends("true"), poolSize+1, "the pool and one listener")

	var created, leased []string
	for i := range queues {
		created = append(created, queue(i).Fill(t, pollsPerQueue)...)
	}
	for _, poll := range polls {
		leased = append(leased, poll.Reply().OK(t).Jobs.IDs()...)
	}
	require.Equal(t, sorted(created), sorted(leased))
}

func TestPollThatHungUpTakesNoJob(t *testing.T) {
	t.Parallel()
	q := queueAt(start(t, testdb.New(t)).URL)
	for range 3 {
		q.Poll().HangUp()
	}
	// The delay is for the server to hear of the hang-ups, and then for any
	// poll it has kept to take the job first.
	id := q.Enqueue(t, wire.RunIn(time.Second))
	named(q, "later").Start(t, wire.RunIn(1500*time.Millisecond))

	lease := q.Claim(t)
	require.Equal(t, id, lease.Job.ID)
	require.Equal(t, 1, lease.Job.DeliveryCount)
}
