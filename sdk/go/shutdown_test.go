package queueflow_test

import (
	"context"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestDrainOutlastsTheLease(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 4)
	g := newGate()
	worker := f.work(f.Client, queueflow.WorkerOptions{Prefetch: 2, LeaseTerm: shortTerm, DrainTimeout: patience}, g.handle)
	wantEqual(t, "first job", receive(f, g.entered), ids[0])

	worker.beginStop()
	f.eventually("the prefetched jobs are back", func() bool { return f.count(queueflow.StatusRunning) == 1 })
	f.outlastTerm()
	g.open()
	f.ok(worker.wait())

	f.await(ids[0], queueflow.StatusCompleted, 1)
	f.wantUnspent(ids[1:]...)
}

func TestDrainTimeoutHandsJobsBack(t *testing.T) {
	f := setup(t)
	const obedient, stubborn, nearlyDone = 0, 1, 2
	ids := f.enqueueMany("work", 3)
	g := newGate()
	opts := queueflow.WorkerOptions{Concurrency: 3, DrainTimeout: time.Millisecond}
	worker := f.work(f.Client, opts, func(ctx context.Context, job *queueflow.Job, p numbered) (any, error) {
		_, err := g.handle(ctx, job, p)
		switch p.N {
		case stubborn:
			<-f.ctx.Done()
		case nearlyDone:
			err = nil
		}
		return nil, err
	})
	f.eventually("the handlers are busy", func() bool { return len(g.entered) == len(ids) })

	f.ok(worker.stop())
	wantError(t, receive(f, g.interrupted), queueflow.ErrWorkerStopped)
	f.wantUnspent(ids[obedient], ids[stubborn])
	f.await(ids[nearlyDone], queueflow.StatusCompleted, 1)
}

func TestStopInMidPollCostsNoAttempt(t *testing.T) {
	t.Parallel()
	// deafPolls keeps polls going on the server after the worker has hung up, and never answers them.
	deafPolls := func(f *fixture) (worker runningWorker, ended chan struct{}) {
		polling, ended := make(chan struct{}, 10), make(chan struct{}, 10)
		worker = f.work(f.through(func(c *proxiedCall) {
			if c.WaitSecs == 0 {
				c.forward()
				return
			}
			polling <- struct{}{}
			c.fetch()
			ended <- struct{}{}
			c.stall()
		}), queueflow.WorkerOptions{LeaseTerm: 9 * time.Second}, succeed)
		receive(f, polling)
		return worker, ended
	}

	t.Run("the poll has claimed a job", func(t *testing.T) {
		f := setup(t)
		id := f.enqueue(queueflow.JobSpec{Task: "work"})
		worker, ended := deafPolls(f)
		receive(f, ended)
		f.ok(worker.stop())
		f.wantUnspent(id)
		wantEqual(t, "attempts", f.outcomes(id), []queueflow.Outcome{queueflow.OutcomeReleased})
	})

	t.Run("a job arrives for the abandoned poll", func(t *testing.T) {
		f := setup(t)
		worker, ended := deafPolls(f)
		f.ok(worker.stop())
		id := f.enqueue(queueflow.JobSpec{Task: "work"})
		receive(f, ended)
		f.wantUnspent(id)
	})
}

func TestStopWithoutAServer(t *testing.T) {
	f := setup(t)
	f.enqueue(queueflow.JobSpec{Task: "work"})
	g := newGate()
	busy := f.work(f.Client, queueflow.WorkerOptions{DrainTimeout: time.Millisecond}, g.handle)
	receive(f, g.entered)
	idle := f.work(f.Client, queueflow.WorkerOptions{DrainTimeout: time.Hour}, succeed)

	f.server.Kill()
	idle.beginStop()
	wantError(t, busy.stop(), queueflow.ErrUnavailable, "unreported")
	f.ok(idle.wait())
}
