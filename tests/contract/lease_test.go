package contract

import (
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestLeaseStartsTheJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	want := q.Get(t, q.Enqueue(t, M{"payload": M{"a": 1}, "metadata": M{"b": 2}, "idempotency_key": "k"}))
	lease := q.Claim(t)

	require.NotEmpty(t, lease.Token)
	require.NotZero(t, lease.Job.StartedAt)
	want.Status, want.DeliveryCount, want.StartedAt = wire.Running, 1, lease.Job.StartedAt
	require.Equal(t, want, lease.Job)
	require.Equal(t, want, q.Get(t, want.ID))
	require.Empty(t, q.Take(t, 1))
}

func TestMaxJobsIsClamped(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 120)
	for maxJobs, want := range map[any]int{nil: 1, 0: 1, 7: 7, 101: 100} {
		require.Len(t, q.Worker.Lease(q.Name, M{"max_jobs": maxJobs}).OK(t).Jobs, want, "max_jobs %v", maxJobs)
	}
}

func TestDurationsAreClampedNotRefused(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Enqueue(t)
	lease := q.Claim(t, M{"lease_secs": math.MaxInt32, "wait_secs": math.MaxInt32})
	require.Equal(t, wire.Running, q.Worker.Heartbeat(lease, math.MaxInt32).OK(t).Status)

	q.Worker.Heartbeat(lease, 0).OK(t)
	id := q.Enqueue(t)
	q.Claim(t, M{"lease_secs": 0})
	q.Await(t, lease.Job.ID, wire.Retrying)
	q.Await(t, id, wire.Retrying)
}

func TestEmptyQueueAnswersWithNoJobs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	sibling(q).Enqueue(t)
	require.Empty(t, q.Worker.Lease(q.Name, M{}).OK(t).Jobs)
	require.Empty(t, q.Worker.Lease(q.Name, M{"wait_secs": 1}).OK(t).Jobs)
}

func TestPollDoesNotWaitToFillItsBatch(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	require.Equal(t, id, q.Claim(t, M{"max_jobs": 10}).Job.ID)
}

func TestPollWakesForANewJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	poll := q.Poll()
	id := q.Enqueue(t, M{"payload": M{"a": 1}})

	leases := poll.Reply().OK(t).Jobs
	require.Len(t, leases, 1)
	require.Equal(t, q.Get(t, id), leases[0].Job)
	require.Equal(t, wire.Running, leases[0].Job.Status)
	q.Worker.Complete(leases[0], nil).OK(t)
}

func TestPollWakesForADelayedJobButNotEarly(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	poll := q.Poll()
	id := q.Enqueue(t, wire.RunIn(time.Second))

	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
	job := q.Get(t, id)
	require.False(t, job.StartedAt.Before(job.ScheduledAt), "started at %v, due at %v", job.StartedAt, job.ScheduledAt)
}

func TestCompleteKeepsTheResult(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for want, result := range map[wire.Object]any{`{"sent":3}`: M{"sent": 3}, `{}`: nil} {
		lease := q.Start(t)
		q.Worker.Complete(lease, result).OK(t)

		job := q.Get(t, lease.Job.ID)
		require.NotZero(t, job.CompletedAt)
		lease.Job.Status, lease.Job.Result, lease.Job.CompletedAt = wire.Completed, want, job.CompletedAt
		require.Equal(t, lease.Job, job)
	}
}

func TestWorkerRoutesIgnoreUnknownFields(t *testing.T) {
	t.Parallel()
	q, extra := newQueue(t), M{"worker_id": "w1"}
	q.Fill(t, 2)
	q.Worker.Fail(q.Claim(t, extra), "boom", extra).OK(t)
	reply := q.Worker.Exchange(q.Name, M{"worker_id": "w1", "reports": []M{q.Claim(t).Report("complete", extra)}})
	require.Equal(t, []int{http.StatusNoContent}, reply.OK(t).Codes())
}
