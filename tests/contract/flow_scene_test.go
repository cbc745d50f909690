package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// perKey is a count of leases by key, with "" for jobs that have none.
type perKey = map[string]int

// queueWith returns a fresh queue with the settings.
func queueWith(t *testing.T, settings M) wire.Queue {
	t.Helper()
	q := newQueue(t)
	q.Set(t, settings)
	return q
}

// underEach runs test once for each of the settings, on a queue of its own.
func underEach(t *testing.T, settings map[string]M, test func(*testing.T, wire.Queue)) {
	t.Helper()
	for name, settings := range settings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, queueWith(t, settings))
		})
	}
}

// oneAtATime holds every setting that lets a key run a single job.
var oneAtATime = map[string]M{
	"concurrency":     {"concurrency": 1},
	"key_concurrency": {"key_concurrency": 1},
	"fifo":            {"fifo": "skip"},
}

// takeOnly leases a job that must be the only claimable one.
func takeOnly(t *testing.T, q wire.Queue, id string) wire.Lease {
	t.Helper()
	leases := q.Take(t, 100)
	require.Equal(t, []string{id}, leases.IDs())
	return leases[0]
}

// runInOrder completes the jobs, each of which must be the only claimable one in its turn.
func runInOrder(t *testing.T, q wire.Queue, ids ...string) {
	t.Helper()
	for _, id := range ids {
		q.Worker.Complete(takeOnly(t, q, id), nil).OK(t)
	}
}

func requireBlocked(t *testing.T, q wire.Queue) {
	t.Helper()
	require.Empty(t, q.Take(t, 100).IDs())
}

// fromNow returns a time that the server can store exactly.
func fromNow(d time.Duration) time.Time { return time.Now().Add(d).UTC().Truncate(time.Millisecond) }
