package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

// stampede has 50 producers create a job through two servers at the same moment.
func stampede(t *testing.T, a, b wire.Queue, dedupe M) (ids []string, originals int) {
	t.Helper()
	for _, reply := range wire.Race(50, func(i int) wire.Reply[wire.Created] {
		return alternate(i, a, b).Tenant.Create(a.Job(dedupe))
	}) {
		ids = append(ids, reply.OK(t).JobID)
		if reply.Header.Get("Idempotent-Replayed") == "" {
			originals++
		}
	}
	return slices.Compact(sorted(ids)), originals
}

func TestRacingCreatesMakeOneJobEachTimeAUniqueKeyIsFree(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	for _, end := range []func(wire.Lease){
		func(lease wire.Lease) { a.Worker.Complete(lease, nil).OK(t) },
		func(lease wire.Lease) { b.Worker.Fail(lease, "boom", wire.Permanent).OK(t) },
		func(lease wire.Lease) { a.Tenant.Cancel(lease.Job.ID).OK(t) },
		func(lease wire.Lease) { b.Worker.Complete(lease, nil).OK(t) },
	} {
		ids, originals := stampede(t, a, b, wire.Unique("k"))
		require.Equal(t, 1, originals)
		leases := b.Take(t, 100)
		require.Equal(t, ids, leases.IDs())
		end(leases[0])
	}
}

func TestUniqueKeyNeverHasTwoLiveJobs(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	create := func(i int) error {
		_, err := alternate(i, a, b).Tenant.Create(a.Job(wire.Unique("k"))).Value()
		return err
	}
	for range 6 {
		defer meanwhile(t, create)()
	}
	for round := range 40 {
		q := alternate(round, a, b)
		leases := q.Gather(t, 1)
		require.Empty(t, q.Take(t, 10), "round %d", round)
		q.Report(t, leases.Reports("complete")...)
	}
}

func TestRacingCreatesKeepToAThrottleWithNoDaemon(t *testing.T) {
	t.Parallel()
	const span = 200 * time.Millisecond
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	var jobs []wire.Job
	wire.Eventually(t, "the key has been free four times", func() bool {
		stampede(t, a, b, wire.Throttle("k", span))
		jobs = a.Tenant.Jobs("").OK(t).Jobs
		return len(jobs) >= 4
	})
	for i, older := range jobs[1:] {
		require.GreaterOrEqual(t, jobs[i].CreatedAt.Sub(older.CreatedAt), span)
	}
}

func TestRacingDebouncesLeaveOneJobWaiting(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	for range 3 {
		ids, _ := stampede(t, a, b, wire.Debounce("k", time.Hour))
		waiting := a.Tenant.Jobs("status=pending").OK(t).IDs()
		require.Len(t, waiting, 1)
		require.Contains(t, ids, waiting[0])
	}
}

func TestBatchesWithDedupeKeysInOppositeOrdersLeaveOneJobEach(t *testing.T) {
	t.Parallel()
	const keys = 30
	a, b := twoServers(t, testdb.New(t))
	for round := range 6 {
		q := named(a, fmt.Sprint("round-", round))
		var forward []M
		for key := range keys {
			forward = append(forward, q.Job(alternate(round, wire.Unique(fmt.Sprint(key)), wire.Debounce(fmt.Sprint(key), time.Hour))))
		}
		backward := slices.Clone(forward)
		slices.Reverse(backward)
		for _, reply := range wire.Race(6, func(i int) wire.Reply[wire.CreatedBatch] {
			return alternate(i/2, a, b).Tenant.CreateBatch(alternate(i, forward, backward)...)
		}) {
			reply.OK(t)
		}
		require.Len(t, b.Tenant.Jobs("status=pending&limit=100&queue="+q.Name).OK(t).IDs(), keys)
	}
}

func TestDebounceDuringARunYieldsOneMoreWithTheLatestPayload(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	running := a.Start(t, wire.Debounce("k", time.Millisecond))
	b.Enqueue(t, wire.Debounce("k", time.Hour))
	a.Enqueue(t, wire.Debounce("k", time.Hour))
	// The end of the old holder must leave the key with the new one.
	b.Worker.Complete(running, nil).OK(t)
	b.Enqueue(t, wire.Debounce("k", time.Millisecond), M{"payload": M{"latest": true}})

	require.JSONEq(t, `{"latest":true}`, string(a.Claim(t).Job.Payload))
	require.Empty(t, a.Tenant.Jobs("status=pending").OK(t).Jobs)
}

func TestDebounceThatRacesAClaimCancelsNoRunAndIsNotLost(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	underEach(t, a, b, map[string]M{"no limits": {}, "fifo": {"fifo": "skip"}}, func(t *testing.T, a, b wire.Queue) {
		for range 3 {
			defer meanwhile(t, func(i int) error {
				q := alternate(i, a, b)
				reply, err := q.Worker.Lease(q.Name, M{"lease_secs": 600}).Value()
				if len(reply.Jobs) > 0 {
					_, err = q.Worker.Complete(reply.Jobs[0], nil).Value()
				}
				return err
			})()
		}
		var last string
		for i := range 150 {
			last = alternate(i, a, b).Enqueue(t, wire.Key("a"), wire.Debounce("k", time.Millisecond))
		}
		a.Await(t, last, wire.Completed)
	})
}
