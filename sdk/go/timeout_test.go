package queueflow_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestEnforcedTimeoutEndsTheHandlerAndSpendsTheAttempt(t *testing.T) {
	f := setup(t)
	g := newGate()
	f.work(f.Client, queueflow.WorkerOptions{Concurrency: 2}, g.handle)
	lenient := f.enqueue(queueflow.JobSpec{Task: "work", Timeout: time.Second})
	receive(f, g.entered)
	strict := f.enqueue(queueflow.JobSpec{Task: "work", Timeout: time.Second, EnforceTimeout: true, MaxRetries: new(0)})

	wantError(t, receive(f, g.interrupted), queueflow.ErrTimedOut)
	f.await(strict, queueflow.StatusFailed, 1)
	g.open()
	f.await(lenient, queueflow.StatusCompleted, 1)
}

func TestSnoozingAfterTheTimeoutStillSpendsTheAttempt(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", Timeout: time.Second, EnforceTimeout: true, MaxRetries: new(0)})
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, _ numbered) (any, error) {
		<-ctx.Done()
		return nil, queueflow.Snooze(time.Hour)
	})
	f.await(id, queueflow.StatusFailed, 1)
}

func TestJobWithEnforcedTimeoutIsNotKeptWaiting(t *testing.T) {
	f := setup(t)
	slow := f.enqueue(queueflow.JobSpec{Task: "work"})
	timed := f.enqueue(queueflow.JobSpec{Task: "work", Timeout: shortTerm, EnforceTimeout: true, MaxRetries: new(0)})
	var releases atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if c.carries(queueflow.ActionRelease) {
			releases.Add(1)
		}
		c.forward()
	})
	g := newGate()
	f.work(client, queueflow.WorkerOptions{Prefetch: 4, LeaseTerm: time.Hour}, g.handle)

	wantEqual(t, "first job", receive(f, g.entered), slow)
	f.eventually("it is handed back", func() bool { return slices.Contains(f.outcomes(timed), queueflow.OutcomeReleased) })
	f.outlastTerm()
	f.wantUnspent(timed)
	g.open()
	f.await(timed, queueflow.StatusCompleted, 1)
	wantEqual(t, "times handed back", releases.Load(), 1)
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
