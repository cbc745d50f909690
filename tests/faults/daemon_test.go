package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestOnlyExpiryNeedsTheDaemon(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL, "--mode=api")
	a.Fill(t, 2)
	overdue, abandoned := a.Claim(t, M{"lease_secs": 1}), a.Claim(t, M{"lease_secs": 1})

	// A delay, a backoff, a dead letter and its replay, which outlast both leases.
	id := a.Enqueue(t, wire.RunIn(time.Second), Config{"max_retries": 1, "retry_delay_secs": 1})
	wait := a.WaitFor(id)
	b.Worker.Fail(b.Claim(t), "boom").OK(t)
	b.Worker.Fail(b.Claim(t), "boom").OK(t)
	require.Equal(t, wire.Failed, wait.Reply().OK(t).Status)
	require.Equal(t, 1, a.Tenant.ReplayMany(M{}).OK(t).Replayed)
	b.Worker.Complete(b.Claim(t), nil).OK(t)

	// An expired lease holds until it is reclaimed.
	b.Worker.Heartbeat(overdue, 1).OK(t)
	b.Worker.Complete(overdue, nil).OK(t)
	require.Equal(t, []wire.QueueStats{{Queue: a.Name, Running: 1}}, a.Tenant.Queues().OK(t).Queues)
	want := wire.Stats{JobsCreated: 4, JobsCompleted: 2, JobsFailed: 1, JobsRetried: 1, JobsDeadLettered: 1}
	require.Equal(t, want, a.Tenant.Stats().OK(t))

	require.Empty(t, start(t, databaseURL, "--mode=daemon").URL, "a daemon serves no API")
	a.Await(t, abandoned.Job.ID, wire.Retrying)
	require.Equal(t, want, a.Tenant.Stats().OK(t))
}

func TestSeveralDaemonsReclaimEachLeaseOnce(t *testing.T) {
	t.Parallel()
	const half = 400
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL, "--mode=api").URL)
	daemons := make([]*harness.Server, 3)
	for i := range daemons {
		daemons[i] = start(t, databaseURL, "--mode=daemon")
	}

	retried := q.Fill(t, half, wire.RetryAtOnce)
	q.Fill(t, half, Config{"max_retries": 0})
	require.Len(t, q.Worker.Exchange(q.Name, M{"max_jobs": 2 * half, "lease_secs": 1}).OK(t).Jobs, 2*half)
	wire.Eventually(t, "every lease is reclaimed", func() bool { return q.Tenant.Queues().OK(t).Queues[0].Running == 0 })

	leases := q.Take(t, 2*half)
	require.Equal(t, sorted(retried), sorted(leases.IDs()))
	for _, lease := range leases {
		require.Equal(t, 2, lease.Job.DeliveryCount)
	}
	require.Equal(t, new(half), q.Tenant.DeadLetters("include_total=true").OK(t).Total)

	// Whichever daemon is left carries on, and no roll-up was counted twice.
	daemons[0].Kill()
	daemons[1].Kill()
	awaitJanitor(t, q)
	require.Equal(t, wire.Stats{JobsCreated: 2*half + 1, JobsFailed: half, JobsDeadLettered: half}, q.Tenant.Stats().OK(t))
}
