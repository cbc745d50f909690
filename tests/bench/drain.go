package main

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// idlePerJob is how many jobs that cannot run are stored for each that can: a
// million beside the usual hundred thousand.
const idlePerJob = 10

// drain times loaded jobs from the worker's start to the last completion.
func (t *trial) drain(ctx context.Context) (measurement, error) {
	return t.drainBeside(ctx, newJob, 0)
}

// drainUnderSnapshot drains while an old snapshot keeps vacuum from removing any dead row.
func (t *trial) drainUnderSnapshot(ctx context.Context) (m measurement, err error) {
	conn, err := pgx.Connect(ctx, t.databaseURL)
	if err != nil {
		return m, err
	}
	defer conn.Close(ctx)
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT 1"); err != nil { // The first query takes the snapshot.
			return err
		}
		m, err = t.drain(ctx)
		return err
	})
	return m, err
}

// drainPastFutureJobs drains a queue that also holds jobs due tomorrow.
func (t *trial) drainPastFutureJobs(ctx context.Context) (measurement, error) {
	idle := idlePerJob * t.jobs
	tomorrow := time.Now().Add(24 * time.Hour)
	future := func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.RunAt = tomorrow
		return job
	}
	if err := load(ctx, t.client, idle, future); err != nil {
		return measurement{}, err
	}
	return t.drainBeside(ctx, newJob, idle)
}

// drainPastPausedJobs drains a queue on which another tenant has paused an older backlog.
func (t *trial) drainPastPausedJobs(ctx context.Context) (measurement, error) {
	other, err := t.connect(harness.GlobexToken)
	if err != nil {
		return measurement{}, err
	}
	idle := idlePerJob * t.jobs
	if err := load(ctx, other, idle, newJob); err != nil {
		return measurement{}, err
	}
	if _, err := other.Queues.Pause(ctx, queue); err != nil {
		return measurement{}, err
	}
	return t.drainBeside(ctx, newJob, idle)
}

// drainBeside drains a store that already holds idle jobs, which must stay pending.
func (t *trial) drainBeside(ctx context.Context, job func(n int) queueflow.JobSpec, idle int) (m measurement, err error) {
	if err := load(ctx, t.client, t.jobs, job); err != nil {
		return m, err
	}
	if m, err = t.workOff(ctx, t.jobs, loaded, jobsCompleted(t.jobs)); err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs, queueflow.StatusPending: idle})
}

// loaded produces nothing, for a drain of what is already stored.
func loaded(context.Context) error { return nil }

// drainSingle works as clients without exchange do: one loop leases a job for each
// free handler, and each handler completes its job in a call of its own.
func (t *trial) drainSingle(ctx context.Context) (measurement, error) {
	if err := load(ctx, t.client, t.jobs, newJob); err != nil {
		return measurement{}, err
	}
	m, err := t.rate(func() error {
		if err := t.leaseAndComplete(ctx); err != nil {
			return err
		}
		return t.awaitCompleted(ctx, t.jobs)
	})
	if err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs})
}

func (t *trial) leaseAndComplete(ctx context.Context) error {
	handlers, ctx := errgroup.WithContext(ctx)
	freed := make(chan struct{}, t.settings.Concurrency)
	for left, free := t.jobs, cap(freed); left > 0; {
		for ; free == 0 || len(freed) > 0; free++ {
			<-freed
		}
		leases, err := t.client.Leases.Acquire(ctx, queue, queueflow.LeaseOptions{MaxJobs: free, Wait: time.Second})
		if err != nil {
			return errors.Join(err, handlers.Wait())
		}
		left, free = left-len(leases), free-len(leases)
		for _, lease := range leases {
			handlers.Go(func() error {
				defer func() { freed <- struct{}{} }()
				return t.client.Leases.Complete(ctx, lease, nil)
			})
		}
	}
	return handlers.Wait()
}
