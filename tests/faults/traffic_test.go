package faults

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// traffic is a few clients that each create, lease and complete jobs until a
// call fails or they are stopped, noting what the server acknowledged.
type traffic struct {
	clients sync.WaitGroup
	stopped atomic.Bool

	mu           sync.Mutex
	acknowledged map[string]wire.Status
	err          error
}

func startTraffic(t *testing.T, q wire.Queue) *traffic {
	tr := &traffic{acknowledged: map[string]wire.Status{}}
	for range 4 {
		tr.clients.Go(func() {
			for !tr.stopped.Load() {
				if err := tr.step(q); err != nil {
					tr.mu.Lock()
					defer tr.mu.Unlock()
					tr.err = err
					return
				}
			}
		})
	}
	t.Cleanup(func() { _ = tr.stop() })
	return tr
}

func (tr *traffic) step(q wire.Queue) error {
	created, err := q.Tenant.Create(q.Job()).Value()
	if err != nil {
		return err
	}
	tr.note(created.JobID, wire.Pending)
	leased, err := q.Worker.Lease(q.Name, M{"lease_secs": 600}).Value()
	if err != nil {
		return err
	}
	for _, lease := range leased.Jobs {
		if _, err := q.Worker.Complete(lease, nil).Value(); err != nil {
			return err
		}
		tr.note(lease.Job.ID, wire.Completed)
	}
	return nil
}

func (tr *traffic) note(id string, status wire.Status) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.acknowledged[id] != wire.Completed {
		tr.acknowledged[id] = status
	}
}

// awaitFlow returns once a hundred jobs have been acknowledged.
func (tr *traffic) awaitFlow(t *testing.T) {
	t.Helper()
	wire.Eventually(t, "jobs are flowing", func() bool {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		require.NoError(t, tr.err)
		return len(tr.acknowledged) >= 100
	})
}

// stop ends the traffic and returns an error if any call failed.
func (tr *traffic) stop() error {
	tr.stopped.Store(true)
	tr.clients.Wait()
	return tr.err
}
