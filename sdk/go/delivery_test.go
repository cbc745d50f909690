package queueflow_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestLostAnswersCostNoAttempt(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 12)
	// Every claim and every report takes effect unheard; only resends are answered.
	client := f.through(func(c *proxiedCall) {
		if c.MaxJobs > 0 && !c.Resend {
			c.fetch()
			c.hangUp()
		}
		c.forward()
	})
	var runs atomic.Int32
	f.work(client, queueflow.WorkerOptions{Concurrency: 4}, func(context.Context, *queueflow.Job, numbered) (any, error) {
		runs.Add(1)
		return nil, nil
	})

	for _, id := range ids {
		f.await(id, queueflow.StatusCompleted, 1)
	}
	wantEqual(t, "handler runs", int(runs.Load()), len(ids))
}

func TestClaimWhoseAnswerNeverComesIsRecovered(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", MaxRetries: new(0)})
	var swallowed atomic.Bool
	client := f.through(func(c *proxiedCall) {
		if swallowed.CompareAndSwap(false, true) {
			c.fetch()
			c.stall()
			return
		}
		c.forward()
	})
	f.work(client, queueflow.WorkerOptions{LeaseTerm: 5 * time.Second}, succeed)
	f.await(id, queueflow.StatusCompleted, 1)
}

func TestOutcomesAreResentThroughAnOutage(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	var down outage
	g := newGate()
	f.work(f.through(down.rule), queueflow.WorkerOptions{}, g.handle)
	receive(f, g.entered)

	down.on.Store(true)
	g.open()
	f.eventually("the worker has tried more often than a client would", func() bool { return down.refused.Load() > 4 })
	down.on.Store(false)
	f.await(id, queueflow.StatusCompleted, 1)
}

func TestHandlersKeepRunningWhileTheServerIsDown(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	g := newGate()
	f.work(f.Client, queueflow.WorkerOptions{Concurrency: 2, LeaseTerm: shortTerm}, g.handle)
	receive(f, g.entered)

	f.server.Kill()
	time.Sleep(shortTerm + time.Second) // the outage itself
	f.server.Restart()
	f.Close() // our idle connections died with the server
	f.outlastTerm()

	g.open()
	f.await(id, queueflow.StatusCompleted, 1)
	wantEqual(t, "handlers interrupted", len(g.interrupted), 0)
	f.await(f.enqueue(queueflow.JobSpec{Task: "work"}), queueflow.StatusCompleted, 1)
}

func TestZombieWorker(t *testing.T) {
	t.Parallel()
	// cutOff returns once a job that the worker is still running belongs to someone else.
	cutOff := func(f *fixture, down *outage, g *gate) (runningWorker, *queueflow.Lease) {
		f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Duration(0))})
		worker := f.work(f.through(down.rule), queueflow.WorkerOptions{LeaseTerm: time.Second}, g.handle)
		receive(f, g.entered)
		down.on.Store(true)
		return worker, f.acquire(queue, time.Minute)
	}
	wantUnharmed := func(f *fixture, worker runningWorker, successor *queueflow.Lease) {
		f.ok(worker.stop())
		f.ok(f.Leases.Complete(f.ctx, successor, "successor"))
		wantEqual(f.t, "result", string(f.await(successor.Job.ID, queueflow.StatusCompleted, 2).Result), `{"value":"successor"}`)
	}

	t.Run("is interrupted when it hears", func(t *testing.T) {
		f, down, g := setup(t), new(outage), newGate()
		worker, successor := cutOff(f, down, g)
		wantEqual(t, "handlers interrupted by silence alone", len(g.interrupted), 0)
		down.on.Store(false)
		wantError(t, receive(f, g.interrupted), queueflow.ErrLeaseLost)
		wantUnharmed(f, worker, successor)
	})

	t.Run("cannot complete", func(t *testing.T) {
		f, down, g := setup(t), new(outage), newGate()
		worker, successor := cutOff(f, down, g)
		g.open()
		down.on.Store(false)
		wantUnharmed(f, worker, successor)
	})
}

func TestLargeResultsFitTheirRequests(t *testing.T) {
	f := setup(t)
	const proxyLimit = 950 << 10
	sizes := []int{900 << 10, 900 << 10, 10, 1000 << 10, 900 << 10, 10}
	ids := f.enqueueMany("work", len(sizes))
	client := f.through(func(c *proxiedCall) {
		if c.r.ContentLength > 2<<20 {
			t.Errorf("a request of %d bytes", c.r.ContentLength)
		}
		if c.r.ContentLength > proxyLimit {
			c.refuse(http.StatusRequestEntityTooLarge)
			return
		}
		c.forward()
	})
	f.work(client, queueflow.WorkerOptions{Concurrency: len(sizes)}, func(_ context.Context, _ *queueflow.Job, p numbered) (any, error) {
		return padded(sizes[p.N]), nil
	})

	for i, id := range ids {
		if sizes[i] > proxyLimit {
			wantMention(t, f.await(id, queueflow.StatusFailed, 1).Error, "Too Large")
		} else {
			f.await(id, queueflow.StatusCompleted, 1)
		}
	}
}

func TestRevokedTokenStopsTheWorker(t *testing.T) {
	f := setup(t)
	f.enqueue(queueflow.JobSpec{Task: "work"})
	client := f.through(func(c *proxiedCall) {
		if c.carries(queueflow.ActionHeartbeat) || c.carries(queueflow.ActionRelease) {
			c.r.Header.Set("Authorization", "Bearer revoked")
		}
		c.forward()
	})
	g := newGate()
	err := f.work(client, queueflow.WorkerOptions{LeaseTerm: time.Second}, g.handle).wait()
	wantError(t, err, queueflow.ErrUnauthorized)
	wantError(t, receive(f, g.interrupted), queueflow.ErrWorkerStopped)
}
