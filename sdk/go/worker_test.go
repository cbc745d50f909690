package queueflow_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestWorkersRunEachJobOnce(t *testing.T) {
	f := setup(t)
	runs := make([]atomic.Int32, 3000)
	f.enqueueMany("work", len(runs))
	var exchanges atomic.Int32
	client := f.through(func(c *proxiedCall) {
		exchanges.Add(1)
		c.forward()
	})
	for _, opts := range []queueflow.WorkerOptions{{Concurrency: 16, Prefetch: 16}, {Concurrency: 4, Prefetch: 1500}, {Concurrency: 16, ReportDelay: 5 * time.Millisecond}} {
		f.work(client, opts, func(_ context.Context, _ *queueflow.Job, p numbered) (any, error) {
			runs[p.N].Add(1)
			return nil, nil
		})
	}

	f.eventually("all are completed", func() bool { return f.count(queueflow.StatusCompleted) == len(runs) })
	for i := range runs {
		wantEqual(t, "runs of a job", runs[i].Load(), 1)
	}
	if n := int(exchanges.Load()); n > len(runs)/4 {
		t.Errorf("%d jobs took %d exchanges", len(runs), n)
	}
}

func TestDelayedReportsShareCallsAndStillArrive(t *testing.T) {
	f := setup(t)
	const jobs = 40
	f.enqueueMany("work", jobs)
	var reporting atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if len(c.Reports) > 0 {
			reporting.Add(1)
		}
		c.forward()
	})
	f.work(client, queueflow.WorkerOptions{ReportDelay: time.Second}, succeed)

	f.eventually("all are completed", func() bool { return f.count(queueflow.StatusCompleted) == jobs })
	if n := reporting.Load(); n > jobs/2 {
		t.Errorf("%d jobs, one at a time, took %d reports", jobs, n)
	}
}

func TestReportsWaitForNeitherPollsNorSlowHandlers(t *testing.T) {
	f := setup(t)
	f.enqueue(queueflow.JobSpec{Task: "slow"})
	quick := f.enqueue(queueflow.JobSpec{Task: "quick"})
	slowGate, quickGate := newGate(), newGate()
	defer slowGate.open()

	// After the first poll, every poll hangs, and so does every attempt to close one.
	var polls atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if len(c.Reports) == 0 && polls.Add(1) > 1 {
			c.stall()
			return
		}
		c.forward()
	})
	worker := f.newWorker(client, queueflow.WorkerOptions{Concurrency: 3})
	queueflow.Handle(worker, "slow", slowGate.handle)
	queueflow.Handle(worker, "quick", quickGate.handle)
	f.run(worker)

	f.eventually("a poll hangs", func() bool { return polls.Load() > 1 })
	quickGate.open()
	f.await(quick, queueflow.StatusCompleted, 1)
}

func TestRunRefusesToStart(t *testing.T) {
	f := setup(t)
	run := func(client *queueflow.Client, queue string, opts queueflow.WorkerOptions) error {
		worker := client.NewWorker(queue, opts)
		queueflow.Handle(worker, "work", succeed)
		return worker.Run(f.ctx)
	}
	var defaults queueflow.WorkerOptions

	wantError(t, f.NewWorker(queue, defaults).Run(f.ctx), queueflow.ErrInvalid, "no handlers")
	wantError(t, run(f.Client, "", defaults), queueflow.ErrInvalid, "no name")
	wantError(t, run(f.Client, "two words", defaults), queueflow.ErrInvalid, "spaces")
	wantError(t, run(f.Client, queue, queueflow.WorkerOptions{Prefetch: -1}), queueflow.ErrInvalid, "negative")
	wantError(t, run(f.Client, queue, queueflow.WorkerOptions{LeaseTerm: 30}), queueflow.ErrInvalid, "LeaseTerm")
	for token, want := range map[string]error{
		" ": queueflow.ErrInvalid, "unknown": queueflow.ErrUnauthorized, harness.AcmeToken: queueflow.ErrForbidden,
	} {
		wantError(t, run(f.connect(queueflow.Options{WorkerToken: token}), queue, defaults), want)
	}
}

func TestNoGoroutineIsLeft(t *testing.T) {
	f := setupSerial(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	defer f.Close()

	ids, errs := enqueueAll(f.ctx, f.Client, specs("work", 50))
	f.ok(errors.Join(errs...))
	for _, err := range f.Jobs.Watch(f.ctx, ids[0]) {
		f.ok(err)
		break
	}

	g := newGate()
	opts := queueflow.WorkerOptions{Concurrency: 4, Prefetch: 100, DrainTimeout: time.Millisecond}
	worker := f.work(f.Client, opts, func(ctx context.Context, job *queueflow.Job, p numbered) (any, error) {
		if p.N == 0 {
			panic("boom")
		}
		return g.handle(ctx, job, p)
	})
	f.eventually("the handlers are busy", func() bool { return len(g.entered) == opts.Concurrency })
	f.ok(worker.stop())
}
