package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

const oneWayDelay = 2 * time.Millisecond

// roundTrips puts the database at a distance, and counts what reaches it while a caller waits. It
// reports the median of the call that takes most. Every call's figures go to standard error.
func (t *trial) roundTrips(ctx context.Context) (m measurement, err error) {
	database := harness.AddressOf(t.databaseURL)
	relay, err := harness.OpenRelay(database)
	if err != nil {
		return m, err
	}
	context.AfterFunc(ctx, relay.Close) // The run ends ctx once the server has stopped.
	var arrived atomic.Int64
	delay := func([]byte) ([]byte, bool) {
		time.Sleep(oneWayDelay)
		return nil, false
	}
	relay.Cut(func(chunk []byte) ([]byte, bool) {
		defer arrived.Add(1)
		return delay(chunk)
	}, delay)
	if err := t.serve("--mode=api", "--database-url="+strings.Replace(t.databaseURL, database, relay.Address, 1)); err != nil {
		return m, err
	}

	leases := make([]*queueflow.Lease, t.jobs)
	calls := []struct {
		name string
		make func(n int) error
	}{
		{"enqueue", func(n int) error {
			_, err := t.client.Jobs.Enqueue(ctx, newJob(n))
			return err
		}},
		{"lease", func(n int) error {
			got, err := t.client.Leases.Acquire(ctx, queue, queueflow.LeaseOptions{Term: runLimit})
			if err == nil && copy(leases[n:], got) != 1 {
				err = fmt.Errorf("leased %d jobs, want 1", len(got))
			}
			return err
		}},
		{"report", func(n int) error { return t.client.Leases.Complete(ctx, leases[n], nil) }},
	}
	fmt.Fprintln(os.Stderr, "median ms  round trips  call")
	for _, call := range calls {
		samples, trips := make([]time.Duration, t.jobs), make([]int64, t.jobs)
		for n := range samples {
			time.Sleep(pingGap) // The wake-up that follows a call is not the next one's cost.
			started, before := time.Now(), arrived.Load()
			if err := call.make(n); err != nil {
				return m, err
			}
			samples[n], trips[n] = time.Since(started), arrived.Load()-before
		}
		slices.Sort(trips)
		median := percentileMillis(samples, 50)
		fmt.Fprintf(os.Stderr, "%9.1f  %11d  %s\n", median, trips[t.jobs/2], call.name)
		m.Value, m.Unit, m.P50 = max(m.Value, float64(trips[t.jobs/2])), "round trips", max(m.P50, median)
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs})
}
