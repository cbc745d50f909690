package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestRacingClaimsFillEveryLimitExactlyWithNoDaemon(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	for name, test := range map[string]struct {
		settings M
		rounds   []int // jobs leased in each, those of the one before having been completed
	}{
		"concurrency":     {M{"concurrency": 2}, []int{2, 2, 2}},
		"key_concurrency": {M{"key_concurrency": 2}, []int{8, 8, 8}},
		"fifo":            {M{"fifo": "hold"}, []int{4, 4, 4}},
		"rate":            {M{"rate": wire.Rate(10, time.Hour)}, []int{10, 0}},
		"key_rate":        {M{"key_rate": wire.Rate(3, time.Hour)}, []int{12, 0}},
		"several":         {M{"concurrency": 3, "key_concurrency": 1, "rate": wire.Rate(7, time.Hour)}, []int{3, 3, 1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := named(a, name), named(b, name)
			a.Set(t, test.settings)
			require.Empty(t, scramble(t, a, b), "these claims must spend nothing")
			b.Tenant.CreateBatch(mixed(b, 100, 4)...).OK(t)
			for round, want := range test.rounds {
				leases := scramble(t, a, b)
				require.Len(t, leases.IDs(), want, "round %d", round)
				alternate(round, a, b).Report(t, leases.Reports("complete")...)
			}
		})
	}
}

func TestConcurrencyHoldsAmongBusyWorkers(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.a.Set(t, M{"concurrency": 5, "key_concurrency": 2})
	f.a.Tenant.CreateBatch(mixed(f.a, 100, 4)...).OK(t)
	c := crew{report: failFirstAttempt}
	c.drain(t, f.a, f.b, 50, 100)
	require.LessOrEqual(t, c.peak, 5)
	require.LessOrEqual(t, c.keyPeak, 2)

	f.a.Tenant.CreateBatch(mixed(f.a, 100, 4)...).OK(t)
	require.Len(t, scramble(t, f.a, f.b), 5)
}

func TestRateHoldsAmongBusyWorkersWithNoDaemon(t *testing.T) {
	t.Parallel()
	const limit, span, jobs = 10, 250 * time.Millisecond, 50
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	rates := map[string]M{"rate": {"rate": wire.Rate(limit, span)}, "key_rate": {"key_rate": wire.Rate(limit, span)}}
	underEach(t, a, b, rates, func(t *testing.T, a, b wire.Queue) {
		a.Tenant.CreateBatch(mixed(a, jobs, 1)...).OK(t)
		var c crew
		c.drain(t, a, b, 50, jobs)
		require.LessOrEqual(t, c.leases.Busiest(span), limit)
	})
}

func TestPollWakesWhenAnotherServerLiftsALimit(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	b.Set(t, M{"concurrency": 1, "key_concurrency": 2})
	b.Fill(t, 10, wire.Key("a"))
	first := b.Claim(t)

	for _, step := range []struct {
		name string
		lift func()
	}{
		{"a freed slot", func() { b.Worker.Complete(first, nil).OK(t) }},
		{"a higher limit", func() { b.Set(t, M{"concurrency": 9, "key_concurrency": 2}) }},
		{"an override", func() { b.SetKey(t, "a", M{"concurrency": 9, "rate": wire.Rate(1, time.Hour)}) }},
		{"a freed token", func() { b.SetKey(t, "a", M{"concurrency": 4, "rate": wire.Rate(1, time.Second)}) }},
		{"the end of a pause", func() { b.SetKey(t, "a", M{"concurrency": 5, "paused_until": time.Now().Add(300 * time.Millisecond)}) }},
		{"the end of all limits", func() {
			b.Tenant.DeleteOverride(b.Name, "a").OK(t)
			b.Set(t, M{})
		}},
	} {
		require.Empty(t, a.Take(t, 10), "before %s", step.name)
		poll := a.Poll()
		step.lift()
		require.Len(t, poll.Reply().OK(t).Jobs, 1, "after %s", step.name)
	}
}

func TestEveryFreedSlotWakesAPoll(t *testing.T) {
	t.Parallel()
	const slots = 4
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	underEach(t, a, b, map[string]M{"concurrency": {"concurrency": slots}, "fifo": {"fifo": "skip"}}, func(t *testing.T, a, b wire.Queue) {
		b.Tenant.CreateBatch(mixed(b, 2*slots, slots)...).OK(t)
		leases := b.Take(t, 100)
		polls := wire.Race(slots, func(int) wire.Call[wire.Leased] { return a.Poll() })
		b.Report(t, leases.Reports("complete")...)
		for _, poll := range polls {
			require.Len(t, poll.Reply().OK(t).Jobs, 1)
		}
	})
}
