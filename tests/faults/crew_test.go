package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// crew is a band of workers that drain one queue through two servers, and what they saw.
type crew struct {
	// report says what to do with a job. It is called one job at a time. The default completes it.
	report func(wire.Lease) M

	mu        sync.Mutex
	leases    wire.Leases // in the order that they arrived
	held      map[string]int
	peak      int // most jobs held at once
	keyPeak   int // most jobs of one key held at once
	completed int
}

// drain runs n workers until they have completed total jobs. A job counts as
// held from after its lease arrives until before its report leaves, so the
// peaks never overstate the server's.
func (c *crew) drain(t *testing.T, a, b wire.Queue, n, total int) {
	t.Helper()
	c.held = map[string]int{}
	deadline := time.Now().Add(wire.Patience)
	require.NoError(t, errors.Join(wire.Race(n, func(i int) error {
		q := alternate(i, a, b)
		for reports := []M{}; len(reports) > 0 || !c.reached(total) && time.Now().Before(deadline); {
			request := M{"reports": reports, "max_jobs": 1 + i%3, "wait_secs": 1, "lease_secs": 600}
			exchanged, err := q.Worker.Exchange(q.Name, request).Value()
			if err != nil {
				return err
			}
			if slices.ContainsFunc(exchanged.Codes(), func(code int) bool { return code != http.StatusNoContent }) {
				return fmt.Errorf("refused reports: %+v", exchanged.Reports)
			}
			c.hold(exchanged.Jobs)
			time.Sleep(2 * time.Millisecond)
			reports = wire.Map(exchanged.Jobs, c.finish)
		}
		return nil
	})...))
	require.Equal(t, total, c.completed, "jobs completed")
}

func (c *crew) reached(total int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.completed >= total
}

func (c *crew) hold(leases wire.Leases) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, lease := range leases {
		c.held[lease.Job.Key()]++
	}
	c.leases = append(c.leases, leases...)
	all := 0
	for _, n := range c.held {
		all, c.keyPeak = all+n, max(c.keyPeak, n)
	}
	c.peak = max(c.peak, all)
}

func (c *crew) finish(lease wire.Lease) M {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[lease.Job.Key()]--
	report := lease.Report("complete")
	if c.report != nil {
		report = c.report(lease)
	}
	if report["action"] == "complete" {
		c.completed++
	}
	return report
}

// failFirstAttempt is a crew's report that makes every job run twice.
func failFirstAttempt(lease wire.Lease) M {
	if lease.Job.DeliveryCount == 1 {
		return lease.Report("fail", M{"error": "boom", "retry_after_secs": 0.005})
	}
	return lease.Report("complete")
}

// mixed returns n requests for a job on q, spread over some keys and three priorities.
func mixed(q wire.Queue, n, keys int) []M {
	jobs := make([]M, n)
	for i := range jobs {
		jobs[i] = q.Job(wire.Key(fmt.Sprint("key-", i%keys)), Config{"priority": i / keys % 3})
	}
	return jobs
}

// scramble has 50 workers ask two servers for jobs at the same moment, and returns all that they got.
func scramble(t *testing.T, a, b wire.Queue) (leases wire.Leases) {
	t.Helper()
	for _, reply := range wire.Race(50, func(i int) wire.Reply[wire.Leased] {
		return alternate(i, a, b).Worker.Lease(a.Name, M{"max_jobs": 1 + i%3, "lease_secs": 600})
	}) {
		leases = append(leases, reply.OK(t).Jobs...)
	}
	return leases
}

// meanwhile calls step with 0, 1, 2 and so on until stop is called, which ends the test if a step failed.
func meanwhile(t *testing.T, step func(i int) error) (stop func()) {
	var stopped atomic.Bool
	failure := make(chan error, 1)
	go func() {
		var err error
		for i := 0; err == nil && !stopped.Load() && t.Context().Err() == nil; i++ {
			err = step(i)
			time.Sleep(5 * time.Millisecond)
		}
		failure <- err
	}()
	return func() {
		t.Helper()
		stopped.Store(true)
		require.NoError(t, <-failure)
	}
}

// underEach runs test once for each of the settings, on a queue of its own behind the servers of a and b.
func underEach(t *testing.T, a, b wire.Queue, settings map[string]M, test func(t *testing.T, a, b wire.Queue)) {
	t.Helper()
	for name, settings := range settings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := wire.NewQueue(a.Tenant, a.Worker)
			a.Set(t, settings)
			test(t, a, named(b, a.Name))
		})
	}
}

// oneAtATime holds every setting that lets a key run a single job.
var oneAtATime = map[string]M{
	"concurrency":     {"concurrency": 1},
	"key_concurrency": {"key_concurrency": 1},
	"fifo":            {"fifo": "skip"},
}
