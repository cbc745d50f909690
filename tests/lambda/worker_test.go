//go:build deployment

package lambda

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// startWorker runs an SDK worker through e. Its handler returns the job's payload.
func startWorker(t *testing.T, e endpoint, opts queueflow.WorkerOptions) (stop func()) {
	t.Helper()
	client, err := queueflow.New(queueflow.Options{URL: e.URL, WorkerToken: harness.WorkerToken})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	worker := client.NewWorker(e.queue().Name, opts)
	queueflow.Handle(worker, "work", func(_ context.Context, _ *queueflow.Job, payload M) (M, error) { return payload, nil })
	return background(t, worker.Run)
}

func TestWorkerRunsEachJobOnce(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	startWorker(t, s.lease, queueflow.WorkerOptions{Concurrency: 4, Prefetch: 8})

	jobs := make([]M, 100)
	for n := range jobs {
		jobs[n] = q.Job(M{"payload": M{"n": n}})
	}
	for n, id := range q.Tenant.CreateBatch(jobs...).OK(t).JobIDs {
		job := q.Await(t, id, wire.Completed)
		require.JSONEq(t, fmt.Sprintf(`{"n":%d}`, n), string(job.Result))
		require.Equal(t, 1, job.DeliveryCount)
	}
}

// The worker hangs up, but its poll runs on, and could lease a job to nobody.
func TestStoppingAWorkerInMidPollCostsNoAttempt(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	stop := startWorker(t, s.lease, queueflow.WorkerOptions{LeaseTerm: 15 * time.Second})
	s.await(t, "the poll has looked for a job", `SELECT EXISTS (SELECT FROM queueflow.polls)`)

	stop()
	id := q.Enqueue(t, Config{"max_retries": 0})
	wire.Eventually(t, "the abandoned poll has ended", func() bool { return s.lease.Busy() == 0 })

	job := q.Get(t, id)
	require.Equal(t, wire.Pending, job.Status)
	require.Zero(t, job.RetryCount)
	require.Equal(t, []string{id}, q.Take(t, 1).IDs())
}

func TestDaemonReclaimsAnExpiredLease(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	s.startDaemon(t)
	q := s.lease.queue()
	id := q.Enqueue(t, wire.RetryAtOnce)
	q.Claim(t, M{"lease_secs": 1})

	// The functions stay frozen meanwhile, so they cannot show that they are up.
	s.await(t, "the lease is gone", `SELECT NOT EXISTS (SELECT FROM queueflow.leases)`)
	require.Equal(t, id, q.Claim(t).Job.ID)
	require.Equal(t, []wire.Outcome{"expired", "running"}, q.Tenant.Attempts(id).OK(t).Outcomes())
}
