package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestPromotedJobReachesAWaitingWorker(t *testing.T) {
	t.Parallel()
	inEach(t, []wire.Status{wire.Pending, wire.Retrying}, func(t *testing.T, q wire.Queue, before wire.Lease) {
		poll := q.Poll()
		q.Tenant.Promote(before.Job.ID).OK(t)
		after := poll.Reply().OK(t).Jobs[0].Job
		require.Equal(t, []any{before.Job.ID, before.Job.DeliveryCount + 1}, []any{after.ID, after.DeliveryCount})
		require.True(t, after.ScheduledAt.Before(before.Job.ScheduledAt))
		require.False(t, after.NextRetryAt.After(after.ScheduledAt))
	})
}

func TestPromotingADueJobKeepsItsPlace(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := q.Fill(t, 2)
	q.Tenant.Promote(ids[0]).OK(t)
	require.Equal(t, ids, q.Take(t, 2).IDs())
}

func TestOnlyAWaitingJobCanBePromoted(t *testing.T) {
	t.Parallel()
	inEach(t, append([]wire.Status{wire.Running}, finalStatuses...), func(t *testing.T, q wire.Queue, lease wire.Lease) {
		q.Tenant.Promote(lease.Job.ID).Refused(t, http.StatusConflict, string(lease.Job.Status))
		require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
	})
	newTenant(t).Promote(unknownID).Refused(t, http.StatusNotFound)
}

func TestPromotingTheHeadOfAKeyGivesItATurn(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "skip"})
	head := q.Enqueue(t, Config{"key": "k"}, wire.RunIn(time.Hour))
	q.Enqueue(t, Config{"key": "k"})
	require.Empty(t, q.Take(t, 2))
	q.Tenant.Promote(head).OK(t)
	require.Equal(t, []string{head}, q.Take(t, 2).IDs())
}

func TestPromoteRacesWithCancelAndClaim(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := q.Fill(t, 20, wire.RunIn(time.Hour))
	for _, id := range ids {
		statuses := wire.Race(4, func(i int) int {
			switch i {
			case 0:
				return q.Tenant.Cancel(id).Status
			case 1:
				return q.Worker.Lease(q.Name, M{}).Status
			}
			return q.Tenant.Promote(id).Status
		})
		require.Equal(t, []int{http.StatusNoContent, http.StatusOK}, statuses[:2])
		require.Subset(t, []int{http.StatusNoContent, http.StatusConflict}, statuses[2:])
	}
	require.ElementsMatch(t, ids, q.Tenant.Jobs("status=cancelled").OK(t).IDs())
	require.Empty(t, q.Take(t, 1))
}
