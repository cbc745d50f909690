package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	steadyPeriods = 10
	// Finished jobs are kept for this part of the run, so that most of it has retention at work.
	retainedPart = 20
)

// reading is the state of a steady run at one moment. The WAL is that of the whole PostgreSQL server.
type reading struct {
	at                  time.Time
	handled, stored     float64
	walBytes, diskBytes float64
}

func (r reading) rateSince(earlier reading) float64 {
	return math.Round((r.handled - earlier.handled) / r.at.Sub(earlier.at).Seconds())
}

func (r reading) walPerJobSince(earlier reading) float64 {
	return math.Round((r.walBytes - earlier.walBytes) / max(1, r.handled-earlier.handled))
}

// steady runs producers, a worker and retention together, with at most the trial's jobs waiting.
// The figures of each tenth of the run go to standard error.
func (t *trial) steady(ctx context.Context) (m measurement, err error) {
	retained := t.settings.Seconds / retainedPart
	if err := t.serve(fmt.Sprint("--retention-hours=", retained/3600), fmt.Sprint("--retention-interval-secs=", retained/3)); err != nil {
		return m, err
	}
	var produced, handled atomic.Int64
	length := time.Duration(t.settings.Seconds * float64(time.Second))
	watch := t.startStopwatch()
	err = t.whileWorking(ctx, func() { handled.Add(1) }, func(ctx context.Context) error {
		var producers errgroup.Group
		for range batchProducers {
			producers.Go(func() error { return t.produceFor(ctx, length, &produced, &handled) })
		}
		first, last, err := t.follow(ctx, length, &handled)
		if err != nil {
			return err
		}
		if err := producers.Wait(); err != nil {
			return err
		}
		m = watch.stop()
		m.Value, m.WALPerJob = last.rateSince(first), last.walPerJobSince(first)
		return t.awaitSQL(ctx, "SELECT completed >= $1 FROM queueflow.tallies", produced.Load())
	})
	if err != nil {
		return m, err
	}
	if handled.Load() != produced.Load() {
		return m, fmt.Errorf("the handler ran %d times for %d jobs", handled.Load(), produced.Load())
	}
	if err := t.awaitSQL(ctx, "SELECT sum(completed) = 0 FROM queueflow.totals"); err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{})
}

// produceFor enqueues batches, but waits while it is ahead of the worker or of its pace.
func (t *trial) produceFor(ctx context.Context, length time.Duration, produced, handled *atomic.Int64) error {
	size := min(batchSize, t.jobs)
	for started := time.Now(); time.Since(started) < length; {
		early := t.settings.JobsPerSecond > 0 && float64(produced.Load()) > time.Since(started).Seconds()*float64(t.settings.JobsPerSecond)
		if early || produced.Load()-handled.Load() >= int64(t.jobs) {
			time.Sleep(statsInterval)
			continue
		}
		produced.Add(int64(size))
		if err := load(ctx, t.client, size, newJob); err != nil {
			return err
		}
	}
	return nil
}

// follow prints each period of the run, and returns the readings at its two ends.
func (t *trial) follow(ctx context.Context, length time.Duration, handled *atomic.Int64) (first, last reading, err error) {
	read := func() (r reading, err error) {
		err = t.db.QueryRow(ctx, `
			SELECT pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database()), coalesce(sum(completed), 0)
			FROM queueflow.totals`).Scan(&r.walBytes, &r.diskBytes, &r.stored)
		r.at, r.handled = time.Now(), float64(handled.Load())
		return r, err
	}
	fmt.Fprintln(os.Stderr, "second   jobs/s  finished jobs kept  disk MB  WAL bytes a job")
	first, err = read()
	last = first
	for period := time.Duration(1); err == nil && period <= steadyPeriods; period++ {
		time.Sleep(time.Until(first.at.Add(length * period / steadyPeriods)))
		earlier := last
		if last, err = read(); err == nil {
			fmt.Fprintf(os.Stderr, "%6.0f  %7.0f  %18.0f  %7.0f  %15.0f\n",
				last.at.Sub(first.at).Seconds(), last.rateSince(earlier), last.stored, last.diskBytes/1e6, last.walPerJobSince(earlier))
		}
	}
	return first, last, err
}
