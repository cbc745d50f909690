package wire

import (
	"maps"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Traffic is a few clients that each create, lease and complete jobs until a
// call fails or they are stopped, noting what the server acknowledged.
type Traffic struct {
	clients sync.WaitGroup
	stopped atomic.Bool

	mu           sync.Mutex
	acknowledged map[string]Status
	err          error
}

// StartTraffic starts the clients, which stop with the test.
func StartTraffic(t *testing.T, q Queue) *Traffic {
	tr := &Traffic{acknowledged: map[string]Status{}}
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
	t.Cleanup(func() { _ = tr.Stop() })
	return tr
}

func (tr *Traffic) step(q Queue) error {
	created, err := q.Tenant.Create(q.Job()).Value()
	if err != nil {
		return err
	}
	tr.note(created.JobID, Pending)
	leased, err := q.Worker.Lease(q.Name, M{"lease_secs": 600}).Value()
	if err != nil {
		return err
	}
	for _, lease := range leased.Jobs {
		if _, err := q.Worker.Complete(lease, nil).Value(); err != nil {
			return err
		}
		tr.note(lease.Job.ID, Completed)
	}
	return nil
}

func (tr *Traffic) note(id string, status Status) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.acknowledged[id] != Completed {
		tr.acknowledged[id] = status
	}
}

// Acknowledged returns the furthest status that the server has confirmed for each job.
func (tr *Traffic) Acknowledged() map[string]Status {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return maps.Clone(tr.acknowledged)
}

// AwaitFlow returns once a hundred more jobs have been acknowledged.
func (tr *Traffic) AwaitFlow(t *testing.T) {
	t.Helper()
	goal := len(tr.Acknowledged()) + 100
	Eventually(t, "jobs are flowing", func() bool {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		require.NoError(t, tr.err)
		return len(tr.acknowledged) >= goal
	})
}

// Stop ends the traffic and returns an error if any call failed.
func (tr *Traffic) Stop() error {
	tr.stopped.Store(true)
	tr.clients.Wait()
	return tr.err
}
