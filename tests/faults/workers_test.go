package faults

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestZombieWorkerChangesNothing(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	id := a.Enqueue(t, wire.RetryAtOnce)
	zombie := a.Claim(t, M{"lease_secs": 1})
	heir := b.Claim(t)
	require.Equal(t, 2, heir.Job.DeliveryCount)
	require.Zero(t, heir.Job.RetryCount)

	requireIgnored := func() {
		t.Helper()
		before := b.Get(t, id)
		a.Worker.Heartbeat(zombie, 1).Refused(t, http.StatusConflict)
		a.Worker.Complete(zombie, M{"by": "zombie"}).Refused(t, http.StatusConflict)
		a.Worker.Fail(zombie, "boom").Refused(t, http.StatusConflict)
		require.Equal(t, []int{http.StatusConflict}, a.Report(t, zombie.Report("release")).Codes())
		require.Equal(t, before, b.Get(t, id))
	}
	requireIgnored()
	b.Worker.Complete(heir, M{"by": "heir"}).OK(t)
	requireIgnored()
}

func TestJobThatKillsItsWorkersIsDeadLettered(t *testing.T) {
	t.Parallel()
	q := queueAt(start(t, testdb.New(t)).URL)
	id := q.Enqueue(t, wire.RetryAtOnce, Config{"max_retries": 2})
	for range 3 {
		q.Claim(t, M{"lease_secs": 1})
	}

	job := q.Await(t, id, wire.Failed)
	require.Equal(t, 3, job.DeliveryCount)
	require.Zero(t, job.RetryCount)
	require.Equal(t, []wire.Outcome{"expired", "expired", "expired"}, q.Tenant.Attempts(id).OK(t).Outcomes())
	letters := q.Tenant.DeadLetters("").OK(t).DeadLetters
	require.Len(t, letters, 1)
	require.Equal(t, "max_attempts_exceeded", letters[0].Reason)
	require.Contains(t, letters[0].ErrorMessage, "lease expired")
}

func TestScheduledJobThatKillsItsWorkersIsDeadLetteredToo(t *testing.T) {
	t.Parallel()
	q := queueAt(start(t, testdb.New(t)).URL)
	schedule := q.Schedule(t, "poison", "@every 1s", M{"config": M{"max_retries": 1, "retry_delay_secs": 0}}, wire.Unique("one at a time"))
	id := q.Claim(t, M{"lease_secs": 1}).Job.ID
	q.Tenant.PauseCron(schedule.ID).OK(t)
	require.Equal(t, id, q.Claim(t, M{"lease_secs": 1}).Job.ID)
	require.Equal(t, 2, q.Await(t, id, wire.Failed).DeliveryCount)
}

func TestNewTaskWaitsOutOldWorkersInARollingDeploy(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL).URL)
	oldWorker := start(t, databaseURL, "--demo", "--default-queue="+q.Name)
	id := q.Enqueue(t, M{"task_name": "added-in-this-release"}, Config{"max_retries": 0})

	handBacks := map[time.Time]bool{}
	wire.Eventually(t, "the old worker has handed the job back twice", func() bool {
		for _, attempt := range q.Tenant.Attempts(id).OK(t).Attempts {
			if attempt.Outcome == "released" {
				handBacks[attempt.EndedAt] = true
			}
		}
		return len(handBacks) >= 2
	})
	oldWorker.Stop()

	lease := q.Claim(t)
	require.Equal(t, 1, lease.Job.DeliveryCount)
	q.Worker.Complete(lease, nil).OK(t)
}

func TestBackoffDoesNotOverflowOnLateAttempts(t *testing.T) {
	t.Parallel()
	const retries = 310 // well past the width of any integer
	q := queueAt(start(t, testdb.New(t)).URL)
	// Both jobs must always be due at once: one has no room for a delay and the
	// other nothing to multiply. An overflow sends them far ahead or far back.
	q.Enqueue(t, Config{"max_retries": retries, "retry_delay_secs": 2592000, "retry_max_delay_secs": 0})
	q.Enqueue(t, Config{"max_retries": retries, "retry_delay_secs": 0, "retry_max_delay_secs": 2592000})

	for attempt := 1; attempt <= retries+1; attempt++ {
		leases := q.Take(t, 2)
		require.Len(t, leases, 2, "attempt %d", attempt)
		for _, lease := range leases {
			require.False(t, lease.Job.ScheduledAt.Before(lease.Job.CreatedAt), "attempt %d", attempt)
		}
		q.Report(t, leases.Reports("fail", M{"error": "boom"})...)
	}
	require.Equal(t, wire.Stats{JobsCreated: 2, JobsRetried: 2 * retries, JobsFailed: 2, JobsDeadLettered: 2}, q.Tenant.Stats().OK(t))
}
