package main

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const (
	warmUpJobs      = 2000
	singleProducers = 64
	batchProducers  = 2
	batchSize       = 1000
)

// enqueueSingle times one job per call.
func (t *trial) enqueueSingle(ctx context.Context) (measurement, error) {
	return t.timeEnqueue(ctx, func(count int) error {
		return inParallel(ctx, singleProducers, count, func(ctx context.Context, n int) error {
			_, err := t.client.Jobs.Enqueue(ctx, newJob(n))
			return err
		})
	})
}

// enqueueBatch times a thousand jobs per call.
func (t *trial) enqueueBatch(ctx context.Context) (measurement, error) {
	return t.timeEnqueue(ctx, func(count int) error { return load(ctx, t.client, count, newJob) })
}

func (t *trial) timeEnqueue(ctx context.Context, enqueue func(count int) error) (measurement, error) {
	if err := enqueue(warmUpJobs); err != nil {
		return measurement{}, err
	}
	m, err := t.rate(func() error { return enqueue(t.jobs) })
	if err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusPending: warmUpJobs + t.jobs})
}

// load enqueues count jobs in batches.
func load(ctx context.Context, client *queueflow.Client, count int, job func(n int) queueflow.JobSpec) error {
	return loadBy(ctx, client, batchSize, count, job)
}

func loadBy(ctx context.Context, client *queueflow.Client, size, count int, job func(n int) queueflow.JobSpec) error {
	batches := (count + size - 1) / size
	return inParallel(ctx, batchProducers, batches, func(ctx context.Context, batch int) error {
		first := batch * size
		jobs := make([]queueflow.JobSpec, min(size, count-first))
		for i := range jobs {
			jobs[i] = job(first + i)
		}
		_, err := client.Jobs.EnqueueBatch(ctx, jobs)
		return err
	})
}

// inParallel calls fn for 0 to count-1 from width goroutines, up to the first error.
func inParallel(ctx context.Context, width, count int, fn func(ctx context.Context, n int) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range width {
		group.Go(func() error {
			for n := int(taken.Add(1)); n <= count; n = int(taken.Add(1)) {
				if err := fn(ctx, n-1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
