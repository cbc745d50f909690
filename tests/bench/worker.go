package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// newWorker returns a worker that decodes each payload and then calls onJob.
func (t *trial) newWorker(client *queueflow.Client, queue string, onJob func()) *queueflow.Worker {
	worker := client.NewWorker(queue, queueflow.WorkerOptions{
		Concurrency: t.settings.Concurrency,
		Prefetch:    t.settings.Prefetch,
		ReportDelay: time.Duration(t.settings.ReportDelayMS) * time.Millisecond,
	})
	queueflow.Handle(worker, task, func(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
		if t.handledAt != nil {
			t.handledAt[p.N] = time.Now()
		}
		onJob()
		if t.judge != nil {
			return nil, t.judge(p)
		}
		if t.settings.Results {
			return struct{ Sent int }{p.N}, nil
		}
		return nil, nil
	})
	return worker
}

// queueOf spreads jobs and workers over the trial's queues.
func (t *trial) queueOf(n int) string {
	if t.settings.Queues == 0 {
		return queue
	}
	return fmt.Sprint("queue-", n%t.settings.Queues)
}

// whileWorking runs the trial's workers for as long as fn takes. If one fails, fn's context ends.
func (t *trial) whileWorking(ctx context.Context, onJob func(), fn func(context.Context) error) error {
	clients := []*queueflow.Client{t.client}
	for len(clients) < t.settings.Workers {
		separate, err := t.connect(harness.AcmeToken)
		if err != nil {
			return err
		}
		clients = append(clients, separate)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	for n, client := range clients {
		group.Go(func() error { return t.newWorker(client, t.queueOf(n), onJob).Run(ctx) })
	}
	group.Go(func() error {
		defer stop()
		return fn(ctx)
	})
	return group.Wait()
}

// workOff starts the workers, calls produce, and times both until the store reaches
// the goal. The handler must run once for each of the jobs.
func (t *trial) workOff(ctx context.Context, jobs int, produce func(context.Context) error, reached goal) (m measurement, err error) {
	var handled atomic.Int64
	allHandled := make(chan struct{})
	count := func() {
		if handled.Add(1) == int64(jobs) {
			close(allHandled)
		}
	}
	watch := t.startStopwatch()
	err = t.whileWorking(ctx, count, func(ctx context.Context) error {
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
