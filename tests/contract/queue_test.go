package contract

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// statsOf returns the entry for q in its tenant's list of queues.
func statsOf(t *testing.T, q wire.Queue) wire.QueueStats {
	t.Helper()
	queues := q.Tenant.Queues().OK(t).Queues
	i := slices.IndexFunc(queues, func(s wire.QueueStats) bool { return s.Queue == q.Name })
	require.GreaterOrEqual(t, i, 0, "%s is not among %v", q.Name, queues)
	return queues[i]
}

func TestQueueCountsItsTenantsLiveJobs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, status := range allStatuses {
		jobIn(t, q, status)
	}
	jobIn(t, q, wire.Retrying, wire.RetryAtOnce)
	q.Enqueue(t, Config{"priority": -1}, wire.RunIn(-time.Hour))
	q.Enqueue(t, Config{"priority": 1})
	neighbour(t, q).Fill(t, 5, wire.RunIn(-24*time.Hour))

	stats := statsOf(t, q)
	require.Equal(t, wire.QueueStats{
		Queue: q.Name, Pending: 3, Scheduled: 2, Running: 1, OldestPendingAgeSecs: stats.OldestPendingAgeSecs,
	}, stats)
	require.NotNil(t, stats.OldestPendingAgeSecs)
	require.InDelta(t, 3600, *stats.OldestPendingAgeSecs, 600)
}

func TestQueuesAreListedByNameOnceUsed(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	jobIn(t, q, wire.Completed)
	q.Tenant.Resume("z").OK(t)
	q.Tenant.Pause("a").OK(t)

	require.Equal(t, []wire.QueueStats{{Queue: "a", Paused: true}, {Queue: q.Name}, {Queue: "z"}}, q.Tenant.Queues().OK(t).Queues)
}

func TestPauseStopsOnlyClaims(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	running := q.Start(t, wire.RetryAtOnce)
	q.Fill(t, 2)
	for range 2 {
		require.Equal(t, wire.PauseState{Queue: q.Name, Paused: true, Running: 1, Pending: 2}, q.Tenant.Pause(q.Name).OK(t))
	}

	q.Enqueue(t)
	q.Worker.Heartbeat(running, 600).OK(t)
	q.Worker.Fail(running, "boom").OK(t)
	require.Empty(t, q.Take(t, 10))
	require.True(t, statsOf(t, q).Paused)

	for range 2 {
		require.Equal(t, wire.PauseState{Queue: q.Name, Pending: 4}, q.Tenant.Resume(q.Name).OK(t))
	}
	require.Len(t, q.Take(t, 10), 4)
}

func TestPauseBindsOneTenantEvenWithAWorkerWaiting(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.Pause(q.Name).OK(t)
	poll := q.Poll()
	q.Enqueue(t)
	id := neighbour(t, q).Enqueue(t)

	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
	require.Empty(t, q.Take(t, 1))
}

func TestResumeWakesAPoll(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	q.Tenant.Pause(q.Name).OK(t)
	poll := q.Poll()
	q.Tenant.Resume(q.Name).OK(t)
	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
}

func TestQueueNameMayHoldAnythingPrintable(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{"/a/../b", "%2F?#", `'";--\`, "郵便-بريد-📬"} {
		q := newQueue(t)
		q.Name += suffix
		require.Equal(t, q.Name, q.Tenant.Resume(q.Name).OK(t).Queue)
		require.Equal(t, q.Name, q.Start(t).Job.QueueName)
		require.Equal(t, 1, statsOf(t, q).Running)
	}
}

func TestStatsCountTheTenantsJobs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, status := range allStatuses {
		jobIn(t, q, status)
	}
	other := sibling(q)
	other.Enqueue(t, wire.RetryAtOnce, Config{"max_retries": 2})
	for range 3 {
		other.Worker.Fail(other.Claim(t), "boom").OK(t)
	}
	jobIn(t, neighbour(t, q), wire.Completed)
	q.Tenant.Replay(q.Tenant.DeadLetters("").OK(t).DeadLetters[0].ID).OK(t)

	require.Equal(t, wire.Stats{
		JobsCreated: 8, JobsCompleted: 1, JobsFailed: 2, JobsRetried: 3, JobsDeadLettered: 2,
	}, q.Tenant.Stats().OK(t))
}
