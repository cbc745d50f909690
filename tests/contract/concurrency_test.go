package contract

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestConcurrencyAdmitsTheBestJobsAsSlotsFree(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"concurrency": 2})
	low := q.Fill(t, 3, wire.Key("a"))
	high := q.Enqueue(t, wire.Key("b"), Config{"priority": 1})
	leases := q.Take(t, 10)
	require.Equal(t, []string{high, low[0]}, leases.IDs())
	require.Empty(t, q.Worker.Lease(q.Name, M{"max_jobs": 10}).OK(t).Jobs)

	// The slots that an exchange frees are its own to fill.
	exchanged := q.Worker.Exchange(q.Name, M{"reports": leases.Reports("complete"), "max_jobs": 10}).OK(t)
	require.Equal(t, low[1:], exchanged.Jobs.IDs())
}

func TestNewLimitBindsTheBacklogAndCountsRunningJobs(t *testing.T) {
	t.Parallel()
	for name, settings := range oneAtATime {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			ids := q.Fill(t, 4, wire.Key("a"))
			running := q.Take(t, 2)
			q.Set(t, settings)

			for _, lease := range running {
				requireBlocked(t, q)
				q.Worker.Complete(lease, nil).OK(t)
			}
			runInOrder(t, q, ids[2:]...)
		})
	}
}

func TestChangedLimitAppliesAtOnce(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"concurrency", "key_concurrency"} {
		q := queueWith(t, M{setting: 1})
		ids := q.Fill(t, 10, wire.Key("a"))
		first := takeOnly(t, q, ids[0])
		q.Set(t, M{setting: 3})
		require.Equal(t, ids[1:3], q.Take(t, 10).IDs(), setting)

		q.Set(t, M{setting: 2})
		q.Worker.Complete(first, nil).OK(t)
		requireBlocked(t, q)

		q.Set(t, M{})
		require.Equal(t, ids[3:5], q.Take(t, 2).IDs(), setting)
		q.Set(t, M{setting: 5})
		takeOnly(t, q, ids[5])
	}
}

func TestJobsThatFallDueAreBoundToo(t *testing.T) {
	t.Parallel()
	for name, settings := range oneAtATime {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := newQueue(t)
			ids := q.Fill(t, 3, wire.Key("a"), wire.RunIn(300*time.Millisecond))
			q.Set(t, settings)
			q.Worker.Complete(q.Gather(t, 1)[0], nil).OK(t)
			runInOrder(t, q, ids[1:]...)
		})
	}
}

func TestRepeatedOrStaleReportFreesNoSecondSlot(t *testing.T) {
	t.Parallel()
	underEach(t, oneAtATime, func(t *testing.T, q wire.Queue) {
		ids := q.Fill(t, 4, wire.Key("a"))
		completed := takeOnly(t, q, ids[0])
		q.Report(t, completed.Report("complete"), completed.Report("complete"))
		cancelled := takeOnly(t, q, ids[1])
		q.Tenant.Cancel(ids[1]).OK(t)
		takeOnly(t, q, ids[2])

		q.Worker.Complete(completed, nil).OK(t)
		q.Worker.Complete(cancelled, nil).Refused(t, http.StatusConflict)
		q.Tenant.Cancel(q.Enqueue(t, wire.Key("a"))).OK(t)
		requireBlocked(t, q)
	})
}

func TestResentClaimTakesNoSecondSlot(t *testing.T) {
	t.Parallel()
	underEach(t, oneAtATime, func(t *testing.T, q wire.Queue) {
		ids := q.Fill(t, 2, wire.Key("a"))
		lost := q.Worker.Exchange(q.Name, M{"max_jobs": 5, "claim_id": q.Name, "lease_secs": 600}).OK(t).Jobs
		require.Equal(t, ids[:1], resend(t, q, q.Name).Jobs.IDs())
		q.Report(t, lost.Reports("complete")...)
		takeOnly(t, q, ids[1])
	})
}

func TestFullTenantLeavesItsTurnsToTheOthers(t *testing.T) {
	t.Parallel()
	underEach(t, oneAtATime, func(t *testing.T, q wire.Queue) {
		limited, free := neighbour(t, q), neighbour(t, q)
		limited.Set(t, M{"concurrency": 2})
		want := slices.Concat(q.Fill(t, 9, wire.Key("a"))[:1], limited.Fill(t, 9)[:2], free.Fill(t, 9))
		require.ElementsMatch(t, want, q.Take(t, len(want)).IDs())
		requireBlocked(t, q)
	})
}
