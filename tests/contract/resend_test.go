package contract

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// resend asks what became of a claim, as a worker does that lost the reply.
func resend(t *testing.T, q wire.Queue, claimID string, reports ...M) wire.Exchanged {
	t.Helper()
	return q.Worker.Exchange(q.Name, M{
		"claim_id": claimID, "resend": true, "reports": reports, "max_jobs": 10, "wait_secs": wire.LongestWait,
	}).OK(t)
}

func TestResendReturnsWhatTheClaimStillHolds(t *testing.T) {
	t.Parallel()
	q, claimID := newQueue(t), rand.Text()
	q.Fill(t, 8)
	q.Worker.Exchange(q.Name, M{"claim_id": rand.Text(), "max_jobs": 1}).OK(t)
	held := q.Worker.Exchange(q.Name, M{"claim_id": claimID, "max_jobs": 4}).OK(t).Jobs
	require.Equal(t, held, resend(t, q, claimID).Jobs)

	q.Worker.Complete(held[0], nil).OK(t)
	q.Tenant.Cancel(held[1].Job.ID).OK(t)
	require.Equal(t, held[2:], resend(t, q, claimID).Jobs)
	require.Equal(t, 3, statsOf(t, q).Pending)
}

func TestResendAppliesItsReports(t *testing.T) {
	t.Parallel()
	q, claimID := newQueue(t), rand.Text()
	report := q.Start(t).Report("complete")
	for range 2 {
		require.Equal(t, []int{http.StatusNoContent}, resend(t, q, claimID, report).Codes())
		require.Equal(t, 1, q.Tenant.Stats().OK(t).JobsCompleted)
	}
}

func TestResendClosesAClaimThatIsStillWaiting(t *testing.T) {
	t.Parallel()
	q, claimID := newQueue(t), rand.Text()
	original := wire.Begin(q.Worker, func(worker wire.Client) wire.Reply[wire.Exchanged] {
		return worker.Exchange(q.Name, M{"claim_id": claimID, "max_jobs": 1, "wait_secs": 3})
	})
	require.Empty(t, resend(t, q, claimID).Jobs)
	id := q.Enqueue(t)

	require.Empty(t, original.Reply().OK(t).Jobs)
	require.Zero(t, q.Get(t, id).DeliveryCount)
}

func TestResendClosesAClaimThatHasYetToArrive(t *testing.T) {
	t.Parallel()
	q, claimID := newQueue(t), rand.Text()
	id := q.Enqueue(t)
	require.Empty(t, resend(t, q, claimID).Jobs)

	require.Empty(t, q.Worker.Exchange(q.Name, M{"claim_id": claimID, "max_jobs": 1}).OK(t).Jobs)
	require.Zero(t, q.Get(t, id).DeliveryCount)
}

func TestResendNeedsAClaimID(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Worker.Exchange(q.Name, M{"resend": true}).Refused(t, http.StatusBadRequest, "claim_id")
}
