package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// newWorker returns a worker that decodes each payload and then calls onJob.
func (t *trial) newWorker(onJob func()) *queueflow.Worker {
	worker := t.client.NewWorker(queue, queueflow.WorkerOptions{
		Concurrency: t.settings.Concurrency,
		Prefetch:    t.settings.Prefetch,
	})
	queueflow.Handle(worker, task, func(context.Context, *queueflow.Job, payload) (any, error) {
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
