package main

import (
	"context"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// expiredLeases leases every job while no daemon runs, lets the leases run out, and times a daemon
// from its start until it has reclaimed them all.
func (t *trial) expiredLeases(ctx context.Context) (m measurement, err error) {
	if err := t.serve("--mode=api"); err != nil {
		return m, err
	}
	tomorrow := 24 * time.Hour // so that the retries stay where they are put
	if err := load(ctx, t.client, t.jobs, func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.RetryDelay, job.RetryMaxDelay = &tomorrow, &tomorrow
		return job
	}); err != nil {
		return m, err
	}
	if err := inParallel(ctx, batchProducers, batchProducers, t.abandonAll); err != nil {
		return m, err
	}
	time.Sleep(time.Second)

	if err := t.serve(); err != nil {
		return m, err
	}
	m, err = t.rate(func() error { return t.awaitSQL(ctx, "SELECT sum(running) = 0 FROM queueflow.totals") })
	if err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusRetrying: t.jobs})
}

// abandonAll leases jobs for a second until there are none, and reports on none of them.
func (t *trial) abandonAll(ctx context.Context, _ int) error {
	for {
		reply, err := t.client.Leases.Exchange(ctx, queue, queueflow.Exchange{MaxJobs: batchSize, Term: time.Second})
		if err != nil || len(reply.Leases) == 0 {
			return err
		}
	}
}
