package main

import (
	"context"
	"math"
	"slices"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const (
	warmUpPings = 20
	settleTime  = 500 * time.Millisecond
	pingGap     = 20 * time.Millisecond // Lets the worker go idle again.
)

// latency times single jobs on an idle worker, from the start of the enqueue
// call to the start of the handler.
func (t *trial) latency(ctx context.Context) (measurement, error) {
	pings := warmUpPings + t.jobs
	started := make(chan time.Time, pings)
	onJob := func() { started <- time.Now() }

	var samples []time.Duration
	err := t.whileWorking(ctx, onJob, func(ctx context.Context) error {
		time.Sleep(settleTime)
		for n := range pings {
			time.Sleep(pingGap)
			sent := time.Now()
			if _, err := t.client.Jobs.Enqueue(ctx, newJob(n)); err != nil {
				return err
			}
			select {
			case at := <-started:
				samples = append(samples, at.Sub(sent))
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return t.awaitCompleted(ctx, pings)
	})
	if err != nil {
		return measurement{}, err
	}
	return delays(samples[warmUpPings:]), t.verify(ctx, census{queueflow.StatusCompleted: pings})
}

// stepLatency times the gaps in one chain on an idle system, from the return of
// a handler to the start of the next.
func (t *trial) stepLatency(ctx context.Context) (measurement, error) {
	steps := 1 + warmUpPings + t.jobs
	type span struct{ start, end time.Time }
	handled := make(chan span, steps)
	onJob := func() {
		start := time.Now()
		time.Sleep(pingGap)
		handled <- span{start, time.Now()}
	}

	var samples []time.Duration
	err := t.whileWorking(ctx, onJob, func(ctx context.Context) error {
		if _, err := t.client.Workflows.Create(ctx, chain(steps)); err != nil {
			return err
		}
		var previous span
		for range steps {
			select {
			case step := <-handled:
				samples, previous = append(samples, step.start.Sub(previous.end)), step
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return t.await(ctx, workflowsCompleted(1))
	})
	if err != nil {
		return measurement{}, err
	}
	return delays(samples[steps-t.jobs:]), t.verifyWorkflows(ctx, 1, steps)
}

func delays(samples []time.Duration) measurement {
	p50, p99 := percentileMillis(samples, 50), percentileMillis(samples, 99)
	return measurement{Value: p50, Unit: "ms", P50: p50, P99: p99}
}

// percentileMillis uses the nearest rank.
func percentileMillis(samples []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return hundredths(slices.Sorted(slices.Values(samples))[rank-1].Seconds() * 1000)
}
