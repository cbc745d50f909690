package faults

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func sorted(ids []string) []string { return slices.Sorted(slices.Values(ids)) }

func TestBatchesWithKeysInOppositeOrdersAgree(t *testing.T) {
	t.Parallel()
	const rounds, keys = 15, 50
	a, b := twoServers(t, testdb.New(t))
	for round := range rounds {
		var forward []M
		for key := range keys {
			forward = append(forward, a.Job(M{"idempotency_key": fmt.Sprint(round, "-", key)}))
		}
		backward := slices.Clone(forward)
		slices.Reverse(backward)

		replies := wire.Race(4, func(i int) wire.Reply[wire.CreatedBatch] {
			return alternate(i, a, b).Tenant.CreateBatch(alternate(i, forward, backward)...)
		})
		for i, reply := range replies {
			ids := reply.OK(t).JobIDs
			if i%2 == 1 {
				slices.Reverse(ids)
			}
			require.Equal(t, replies[0].OK(t).JobIDs, ids)
		}
	}
	require.Equal(t, rounds*keys, a.Tenant.Stats().OK(t).JobsCreated)
}

func TestRacingCreatesUnderOneKeyMakeOneJob(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	singles := wire.Race(50, func(i int) wire.Reply[wire.Created] {
		return alternate(i, a, b).Tenant.Keyed("k").Create(a.Job())
	})
	batches := wire.Race(20, func(i int) wire.Reply[wire.CreatedBatch] {
		return alternate(i, a, b).Tenant.Keyed("k").CreateBatch(a.Jobs(3)...)
	})

	originals := 0
	for _, reply := range singles {
		require.Equal(t, singles[0].OK(t), reply.OK(t))
		if reply.Header.Get("Idempotent-Replayed") == "" {
			originals++
		}
	}
	require.Equal(t, 1, originals)
	for _, reply := range batches {
		require.Equal(t, batches[0].OK(t), reply.OK(t))
	}
	require.Len(t, a.Take(t, 100), 4)
}

func TestRacingWorkersGetEachJobOnce(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	created := slices.Concat(
		a.Fill(t, 200),
		b.Fill(t, 200, Config{"priority": 1}),
		a.Fill(t, 200, wire.RunIn(300*time.Millisecond)),
	)

	var leased []string
	wire.Eventually(t, "every job is leased", func() bool {
		for _, reply := range wire.Race(16, func(i int) wire.Reply[wire.Leased] {
			return alternate(i, a, b).Worker.Lease(a.Name, M{"max_jobs": 7, "lease_secs": 600})
		}) {
			leases := reply.OK(t).Jobs
			require.LessOrEqual(t, len(leases), 7)
			leased = append(leased, leases.IDs()...)
		}
		return len(leased) >= len(created)
	})
	require.Equal(t, sorted(created), sorted(leased))
}

func TestCancelAgainstCompleteHasOneWinner(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	a.Fill(t, 100)
	for _, lease := range a.Take(t, 100) {
		replies := wire.Race(2, func(i int) wire.Reply[wire.None] {
			if i == 0 {
				return a.Tenant.Cancel(lease.Job.ID)
			}
			return b.Worker.Complete(lease, nil)
		})
		winner := slices.Index([]wire.Status{wire.Cancelled, wire.Completed}, a.Get(t, lease.Job.ID).Status)
		require.NotEqual(t, -1, winner)
		replies[winner].OK(t)
		replies[1-winner].Refused(t, http.StatusConflict)
	}
}

func TestCancelCatchesAJobThatKeepsMoving(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	for round := range 40 {
		// The job goes round ready, leased and ready again until it is caught.
		id := a.Enqueue(t, wire.RetryAtOnce, Config{"max_retries": 1000})
		cancelled := make(chan wire.Reply[wire.None], 1)
		time.AfterFunc(time.Duration(round)*200*time.Microsecond, func() { cancelled <- b.Tenant.Cancel(id) })
		for len(cancelled) == 0 {
			a.Report(t, a.Take(t, 1).Reports(alternate(round, "release", "fail"), M{"error": "boom"})...)
		}

		(<-cancelled).OK(t)
		require.Equal(t, wire.Cancelled, a.Get(t, id).Status)
		require.Empty(t, a.Take(t, 1))
	}
}

func TestBulkCancelAgainstBulkReportsEndsEachJobOnce(t *testing.T) {
	t.Parallel()
	const rounds, size = 10, 100
	a, b := twoServers(t, testdb.New(t))
	cancelled := 0
	for range rounds {
		a.Fill(t, size)
		forward := a.Take(t, size).Reports("complete")
		backward := slices.Clone(forward)
		slices.Reverse(backward)

		var cancel wire.Reply[wire.CancelCount]
		var calls sync.WaitGroup
		calls.Go(func() { cancel = b.Tenant.CancelMany(M{"limit": size}) })
		reports := wire.Race(2, func(i int) wire.Reply[wire.Exchanged] {
			return alternate(i, a, b).Worker.Exchange(a.Name, M{"reports": alternate(i, forward, backward)})
		})
		calls.Wait()

		// A report and its repeat get the same answer, whichever came first.
		codes := reports[1].OK(t).Codes()
		slices.Reverse(codes)
		require.Equal(t, reports[0].OK(t).Codes(), codes)
		refused := slices.DeleteFunc(codes, func(code int) bool { return code == http.StatusNoContent })
		require.Equal(t, slices.Repeat([]int{http.StatusConflict}, cancel.OK(t).Cancelled), refused)
		cancelled += len(refused)
	}
	require.Equal(t, rounds*size-cancelled, a.Tenant.Stats().OK(t).JobsCompleted)
}

func TestRacingReplaysMakeOneJobPerDeadLetter(t *testing.T) {
	t.Parallel()
	const letters = 200
	a, b := twoServers(t, testdb.New(t))
	a.Fill(t, letters)
	a.Report(t, a.Take(t, letters).Reports("fail", M{"error": "boom"}, wire.Permanent)...)
	newest := a.Tenant.DeadLetters("limit=1").OK(t).DeadLetters[0].ID

	statuses := wire.Race(8, func(i int) int { return alternate(i, a, b).Tenant.Replay(newest).Status })
	require.ElementsMatch(t, append(slices.Repeat([]int{http.StatusConflict}, 7), http.StatusCreated), statuses)

	replayed := 1
	for _, reply := range wire.Race(4, func(i int) wire.Reply[wire.Replays] {
		return alternate(i, a, b).Tenant.ReplayMany(M{"limit": letters})
	}) {
		replayed += reply.OK(t).Replayed
	}
	require.Equal(t, letters, replayed)
	require.Len(t, a.Take(t, 1000), letters)
}
