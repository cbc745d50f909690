package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestRetryAfterReplacesTheBackoff(t *testing.T) {
	t.Parallel()
	for _, secs := range []float64{0, 90, 7200} {
		q := newQueue(t)
		q.Fill(t, 2, Config{"retry_delay_secs": 600, "retry_max_delay_secs": 600, "jitter_factor": 1})
		leases, after := q.Take(t, 2), M{"retry_after_secs": secs}
		q.Worker.Fail(leases[0], "busy", after).OK(t)
		q.Report(t, leases[1].Report("fail", M{"error": "busy"}, after))
		for _, id := range leases.IDs() {
			require.InDelta(t, secs, retryDelay(t, q, id), clockSlack)
			require.Equal(t, 1, q.Get(t, id).RetryCount)
		}
	}
}

func TestRetryAfterGrantsNoFurtherAttempt(t *testing.T) {
	t.Parallel()
	q, after := newQueue(t), M{"retry_after_secs": 1}
	spent, permanent := q.Start(t, Config{"max_retries": 0}), q.Start(t)
	q.Worker.Fail(spent, "busy", M{"retry_after_secs": -1}).Refused(t, http.StatusBadRequest, "retry_after_secs")
	q.Worker.Fail(spent, "busy", after).OK(t)
	q.Worker.Fail(permanent, "busy", after, wire.Permanent).OK(t)
	require.Equal(t, wire.Stats{JobsCreated: 2, JobsFailed: 2, JobsDeadLettered: 2}, q.Tenant.Stats().OK(t))
}

func TestSnoozeSpendsNoAttemptAndKeepsTheUniqueKey(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := q.Start(t, wire.Unique("k"), Config{"max_retries": 0})
	q.Report(t, first.Report("release", M{"delay_secs": 1}))
	requireDuplicate(t, q, first.Job.ID, wire.Unique("k"))

	again := q.Claim(t).Job
	require.Equal(t, 1, again.DeliveryCount)
	require.GreaterOrEqual(t, again.StartedAt.Sub(first.Job.StartedAt), time.Second)
}
