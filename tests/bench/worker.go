package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// newWorker returns a worker that decodes each payload and then calls onJob.
func (t *trial) newWorker(onJob func()) *queueflow.Worker {
	worker := t.client.NewWorker(queue, queueflow.WorkerOptions{
		Concurrency: t.settings.Concurrency,
		Prefetch:    t.settings.Prefetch,
		ReportDelay: time.Duration(t.settings.ReportDelayMS) * time.Millisecond,
	})
	queueflow.Handle(worker, task, func(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
		if t.handledAt != nil {
			t.handledAt[p.N] = time.Now()
		}
		onJob()
		return nil, nil
	})
	return worker
}

// whileRunning runs the worker for as long as fn takes. If the worker fails, fn's context ends.
func whileRunning(ctx context.Context, worker *queueflow.Worker, fn func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return worker.Run(ctx) })
	group.Go(func() error {
		defer stop()
		return fn(ctx)
	})
	return group.Wait()
}

// workOff starts a worker, calls produce, and times both until the store reaches
// the goal. The handler must run once for each of the jobs.
func (t *trial) workOff(ctx context.Context, jobs int, produce func(context.Context) error, reached goal) (m measurement, err error) {
	var handled atomic.Int64
	allHandled := make(chan struct{})
	worker := t.newWorker(func() {
		if handled.Add(1) == int64(jobs) {
			close(allHandled)
		}
	})
	watch := t.startStopwatch()
	err = whileRunning(ctx, worker, func(ctx context.Context) error {
		if err := produce(ctx); err != nil {
			return err
		}
		select {
		case <-allHandled: // Polling any sooner would take time from the work.
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		err := t.await(ctx, reached)
		m = watch.stop()
		return err
	})
	if calls := int(handled.Load()); err == nil && calls != jobs {
		err = fmt.Errorf("the handler ran %d times for %d jobs", calls, jobs)
	}
	return m, err
}
