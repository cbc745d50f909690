package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// fillKeys creates n jobs for each key in turn. The key "" stands for none.
func fillKeys(t *testing.T, q wire.Queue, n int, keys ...string) {
	t.Helper()
	for _, key := range keys {
		if key == "" {
			q.Fill(t, n)
		} else {
			q.Fill(t, n, wire.Key(key))
		}
	}
}

func TestKeyLimitsBindEachKeyAndSpareJobsWithNone(t *testing.T) {
	t.Parallel()
	underEach(t, map[string]M{
		"key_concurrency": {"key_concurrency": 2},
		"key_rate":        {"key_rate": wire.Rate(2, time.Hour)},
	}, func(t *testing.T, q wire.Queue) {
		fillKeys(t, q, 20, "a", "", "b")
		require.Equal(t, perKey{"a": 2, "b": 2, "": 20}, q.Take(t, 100).PerKey())
		requireBlocked(t, q)
	})
}

func TestQueueLimitsBindAllKeysTogether(t *testing.T) {
	t.Parallel()
	underEach(t, map[string]M{
		"concurrency": {"key_concurrency": 3, "concurrency": 5},
		"rate":        {"key_concurrency": 3, "rate": wire.Rate(5, time.Hour)},
	}, func(t *testing.T, q wire.Queue) {
		fillKeys(t, q, 10, "a", "", "b")
		require.Len(t, q.Take(t, 100), 5)
		requireBlocked(t, q)
	})
}

func TestClaimIsFilledFromOneKeyWhenTheOthersRunOut(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 100})
	fillKeys(t, q, 1, "a", "b", "c")
	fillKeys(t, q, 100, "d")
	require.Equal(t, perKey{"a": 1, "b": 1, "c": 1, "d": 47}, q.Take(t, 50).PerKey())
}

func TestOverrideReplacesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 2, "key_rate": wire.Rate(4, time.Hour)})
	fillKeys(t, q, 10, "plain", "narrow", "wide", "slow", "fast", "both")
	q.SetKey(t, "narrow", M{"concurrency": 1})
	q.SetKey(t, "wide", M{"concurrency": 9})
	q.SetKey(t, "slow", M{"rate": wire.Rate(1, time.Hour)})
	q.SetKey(t, "fast", M{"rate": wire.Rate(9, time.Hour)})
	q.SetKey(t, "both", M{"concurrency": 7, "rate": wire.Rate(9, time.Hour)})
	require.Equal(t, perKey{"plain": 2, "narrow": 1, "wide": 4, "slow": 1, "fast": 2, "both": 7}, q.Take(t, 100).PerKey())
}

func TestOverrideAloneBindsTheBacklogAndCountsRunningJobs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	fillKeys(t, q, 5, "a", "b")
	require.Equal(t, perKey{"a": 2}, q.Take(t, 2).PerKey())
	q.SetKey(t, "a", M{"concurrency": 3})
	require.Equal(t, perKey{"a": 1, "b": 5}, q.Take(t, 100).PerKey())
}

func TestKeysAndJobsWithNoneTakeTurns(t *testing.T) {
	t.Parallel()
	underEach(t, map[string]M{
		"key_concurrency": {"key_concurrency": 100},
		"key_rate":        {"key_rate": wire.Rate(100, time.Hour)},
		"fifo":            {"fifo": "skip"},
		"one slot":        {"key_concurrency": 100, "concurrency": 1},
	}, func(t *testing.T, q wire.Queue) {
		q.Fill(t, 10, wire.Key("urgent"), Config{"priority": 9})
		fillKeys(t, q, 10, "", "a")
		for round := range 4 {
			var leases wire.Leases
			for range 3 {
				lease := q.Claim(t)
				q.Worker.Complete(lease, nil).OK(t)
				leases = append(leases, lease)
			}
			require.Equal(t, perKey{"urgent": 1, "": 1, "a": 1}, leases.PerKey(), "round %d", round)
		}
	})
}

func TestPriorityOrdersTheJobsOfAKey(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 1})
	low := q.Fill(t, 3, wire.Key("a"))
	running := takeOnly(t, q, low[0])
	high := q.Enqueue(t, wire.Key("a"), Config{"priority": 1})
	q.Worker.Complete(running, nil).OK(t)
	runInOrder(t, q, high, low[1], low[2])
}

func TestPriorityOrdersAllKeysOnceTheirLimitIsGone(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 1})
	var ids []string
	for priority, key := range []string{"a", "b", "b", "c", "a"} {
		ids = append(ids, q.Enqueue(t, wire.Key(key), Config{"priority": priority}))
	}
	q.Set(t, M{})
	require.Equal(t, reversed(ids), q.Take(t, 10).IDs())
}

func TestJobThatIsNotDueHoldsNoSlot(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 1})
	q.Enqueue(t, wire.Key("a"), wire.RunIn(time.Hour))
	ids := q.Fill(t, 3, wire.Key("a"))
	q.Worker.Fail(takeOnly(t, q, ids[0]), "boom", M{"retry_after_secs": 3600}).OK(t)
	q.Report(t, takeOnly(t, q, ids[1]).Report("release", M{"delay_secs": 3600}))
	takeOnly(t, q, ids[2])
}
