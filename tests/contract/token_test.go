package contract

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// requirePowerless checks that no report under the lease is accepted or has
// any effect, but for the actions named, which it does not try.
func requirePowerless(t *testing.T, q wire.Queue, lease wire.Lease, except ...string) {
	t.Helper()
	before := q.Get(t, lease.Job.ID)
	for _, action := range []string{"heartbeat", "complete", "fail", "release"} {
		if slices.Contains(except, action) {
			continue
		}
		report := lease.Report(action, M{"extend_secs": 30, "error": "late"})
		require.Equal(t, []int{http.StatusConflict}, q.Report(t, report).Codes(), action)
		if action != "release" { // it has no route of its own
			route{"POST", "/jobs/" + lease.Job.ID + "/" + action, report}.send(q.Worker).
				Refused(t, http.StatusConflict, "conflict: ")
		}
	}
	require.Equal(t, before, q.Get(t, lease.Job.ID))
}

func TestTokenThatNeverHeldTheJobIsRefused(t *testing.T) {
	t.Parallel()
	inEach(t, allStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		for _, token := range []string{unknownID, "not a token", "\x00", sibling(q).Start(t).Token} {
			lease.Token = token
			requirePowerless(t, q, lease)
		}
	})
}

func TestTokenHoldsOnlyItsOwnJobOfABatch(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 2)
	leases := q.Take(t, 2)
	requirePowerless(t, q, wire.Lease{Job: leases[0].Job, Token: leases[1].Token})
}

func TestRepeatedCompleteIsAcceptedAndChangesNothing(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := jobIn(t, q, wire.Completed)

	q.Worker.Complete(lease, M{"second": true}).OK(t)
	requirePowerless(t, q, lease, "complete")
	require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
}

func TestRepeatedFailIsAcceptedAndChangesNothing(t *testing.T) {
	t.Parallel()
	inEach(t, []wire.Status{wire.Retrying, wire.Failed}, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		stats := q.Tenant.Stats().OK(t)
		q.Worker.Fail(lease, "again").OK(t)
		requirePowerless(t, q, lease, "fail")
		require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
		require.Equal(t, stats, q.Tenant.Stats().OK(t))
	})
}

func TestRepeatedReportLeavesTheNextDeliveryAlone(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"fail", "release"} {
		t.Run(action, func(t *testing.T) {
			q := newQueue(t)
			old := q.Start(t, wire.RetryAtOnce)
			report := old.Report(action, M{"error": "boom"})
			q.Report(t, report)
			next := q.Claim(t)

			require.Equal(t, []int{http.StatusNoContent}, q.Report(t, report).Codes())
			requirePowerless(t, q, old, action)
			require.Equal(t, next.Job, q.Get(t, next.Job.ID))
			q.Worker.Complete(next, nil).OK(t)
		})
	}
}

func TestHolderLearnsOfCancellationByHeartbeat(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := jobIn(t, q, wire.Cancelled)

	require.Equal(t, wire.Cancelled, q.Worker.Heartbeat(lease, 30).OK(t).Status)
	requirePowerless(t, q, lease, "heartbeat")
}

func TestEarlierHolderIsNotToldOfCancellation(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := jobIn(t, q, wire.Retrying)
	q.Tenant.Cancel(lease.Job.ID).OK(t)
	requirePowerless(t, q, lease, "fail")
}

func TestReclaimedTokenIsRefused(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	lease := q.Claim(t, M{"lease_secs": 1})
	q.Await(t, id, wire.Retrying)
	requirePowerless(t, q, lease)
}
