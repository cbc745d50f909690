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
	worker := t.newWorker(func() { started <- time.Now() })

	var samples []time.Duration
	err := whileRunning(ctx, worker, func(ctx context.Context) error {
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
	samples = samples[warmUpPings:]
	p50, p99 := percentileMillis(samples, 50), percentileMillis(samples, 99)
	return measurement{Value: p50, Unit: "ms", P50: p50, P99: p99}, t.verify(ctx, census{queueflow.StatusCompleted: pings})
}

// percentileMillis uses the nearest rank.
func percentileMillis(samples []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return hundredths(slices.Sorted(slices.Values(samples))[rank-1].Seconds() * 1000)
}
