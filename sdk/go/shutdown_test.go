package queueflow_test

import (
	"context"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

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
