package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

const leaseExpired = "lease expired: the worker crashed or stopped heartbeating"

func TestExpiredLeaseSpendsADeliveryButNoRetry(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, Config{"retry_delay_secs": 600, "jitter_factor": 0})
	q.Claim(t, M{"lease_secs": 1})

	job := q.Await(t, id, wire.Retrying)
	require.Equal(t, 1, job.DeliveryCount)
	require.Zero(t, job.RetryCount)
	require.Equal(t, leaseExpired, job.ErrorMessage)
	require.InDelta(t, 600, retryDelay(t, q, id), clockSlack)
}

func TestHeartbeatOutlastsTheLeaseAndTheTimeout(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 2, Config{"timeout": 1})
	kept := q.Claim(t, M{"lease_secs": 3})
	q.Worker.Heartbeat(kept, 600).OK(t)

	// The second lease would have ended after the first.
	q.Await(t, q.Claim(t, M{"lease_secs": 3}).Job.ID, wire.Retrying)
	q.Worker.Complete(kept, nil).OK(t)
}
