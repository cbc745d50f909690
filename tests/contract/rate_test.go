package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// rated returns the two settings that hold the jobs of one key to a rate.
func rated(limit int, span time.Duration) map[string]M {
	return map[string]M{"rate": {"rate": wire.Rate(limit, span)}, "key_rate": {"key_rate": wire.Rate(limit, span)}}
}

func TestRateHoldsInEverySpan(t *testing.T) {
	t.Parallel()
	const limit, span = 4, 300 * time.Millisecond
	underEach(t, rated(limit, span), func(t *testing.T, q wire.Queue) {
		// A late burst after one early start is what overruns a fixed window or a bucket.
		leases := wire.Leases{q.Start(t, wire.Key("a"))}
		q.Fill(t, 3*limit, wire.Key("a"), wire.RunIn(span*2/3))
		leases = append(leases, q.Gather(t, 3*limit)...)
		require.LessOrEqual(t, leases.Busiest(span), limit)
	})
}

func TestOnlyStartsSpendTheRate(t *testing.T) {
	t.Parallel()
	underEach(t, rated(3, time.Hour), func(t *testing.T, q wire.Queue) {
		for range 5 {
			requireBlocked(t, q)
		}
		q.Tenant.Cancel(q.Enqueue(t, wire.Key("a"))).OK(t)
		ids := q.Fill(t, 5, wire.Key("a"))
		q.Worker.Exchange(q.Name, M{"max_jobs": 0, "wait_secs": wire.LongestWait}).OK(t)

		leases := q.Take(t, 10)
		require.Equal(t, ids[:3], leases.IDs())
		q.Report(t, leases.Reports("complete")...)
		requireBlocked(t, q)
	})
}

func TestRetrySpendsTheRate(t *testing.T) {
	t.Parallel()
	underEach(t, rated(2, time.Hour), func(t *testing.T, q wire.Queue) {
		id := q.Enqueue(t, wire.Key("a"), wire.RetryAtOnce)
		for range 2 {
			q.Worker.Fail(takeOnly(t, q, id), "boom").OK(t)
		}
		requireBlocked(t, q)
	})
}

func TestRateIsRememberedWhileNothingWaits(t *testing.T) {
	t.Parallel()
	underEach(t, rated(1, time.Hour), func(t *testing.T, q wire.Queue) {
		runInOrder(t, q, q.Enqueue(t, wire.Key("a")))
		requireBlocked(t, q)
		q.Enqueue(t, wire.Key("a"))
		requireBlocked(t, q)
	})
}

func TestChangedRateCountsTheStartsAlreadyMade(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"rate", "key_rate"} {
		q := newQueue(t)
		q.Fill(t, 20, wire.Key("a"))
		for _, step := range []struct {
			settings M
			admits   int
		}{
			{M{setting: wire.Rate(2, time.Hour)}, 2},
			{M{setting: wire.Rate(2, time.Hour)}, 0},
			{M{setting: wire.Rate(5, time.Hour)}, 3},
			{M{setting: wire.Rate(1, time.Hour)}, 0},
			{M{setting: wire.Rate(6, 2*time.Hour), "key_concurrency": 100}, 1},
			{M{setting: wire.Rate(6, 2*time.Hour), "events": true}, 0},
			{M{}, 14},
		} {
			q.Set(t, step.settings)
			require.Len(t, q.Take(t, 100).IDs(), step.admits, "under %v", step.settings)
		}
	}
}

func TestShortenedRateWakesAPoll(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"rate", "key_rate"} {
		q := queueWith(t, M{setting: wire.Rate(1, time.Hour)})
		ids := q.Fill(t, 2, wire.Key("a"))
		takeOnly(t, q, ids[0])
		poll := q.Poll()
		q.Set(t, M{setting: wire.Rate(1, time.Millisecond)})
		require.Equal(t, ids[1:], poll.Reply().OK(t).Jobs.IDs(), setting)
	}
}

func TestClaimHeldBackByOneLimitSpendsNoOther(t *testing.T) {
	t.Parallel()
	underEach(t, map[string]M{
		"rate and concurrency":         {"rate": wire.Rate(3, time.Hour), "concurrency": 1},
		"rate and key_concurrency":     {"rate": wire.Rate(3, time.Hour), "key_concurrency": 1},
		"key_rate and concurrency":     {"key_rate": wire.Rate(3, time.Hour), "concurrency": 1},
		"key_rate and key_concurrency": {"key_rate": wire.Rate(3, time.Hour), "key_concurrency": 1},
		"key_rate and fifo":            {"key_rate": wire.Rate(3, time.Hour), "fifo": "hold"},
	}, func(t *testing.T, q wire.Queue) {
		for _, id := range q.Fill(t, 5, wire.Key("a"))[:3] {
			lease := takeOnly(t, q, id)
			requireBlocked(t, q)
			q.Worker.Complete(lease, nil).OK(t)
		}
		requireBlocked(t, q)
	})
}
