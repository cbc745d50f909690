package queueflow_test

import (
	"context"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestSnoozingAfterTheTimeoutStillSpendsTheAttempt(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", Timeout: time.Second, EnforceTimeout: true, MaxRetries: new(0)})
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, _ numbered) (any, error) {
		<-ctx.Done()
		return nil, queueflow.Snooze(time.Hour)
	})
	f.await(id, queueflow.StatusFailed, 1)
}

func TestPrefetchResumesAfterJobsWithEnforcedTimeouts(t *testing.T) {
	f := setup(t)
	timed := f.enqueue(queueflow.JobSpec{Task: "work", EnforceTimeout: true})
	g := newGate()
	f.work(f.Client, queueflow.WorkerOptions{Prefetch: 4, LeaseTerm: shortTerm}, func(ctx context.Context, job *queueflow.Job, n numbered) (any, error) {
		if job.ID == timed {
			return nil, nil
		}
		return g.handle(ctx, job, n)
	})
	f.await(timed, queueflow.StatusCompleted, 1)
	f.enqueueMany("work", 5)
	f.eventually("all are claimed", func() bool { return f.count(queueflow.StatusRunning) == 5 })
	g.open()
}
