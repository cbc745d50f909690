package faults

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

// rotate puts each of the settings in turn, through alternate servers, until stop is called.
func rotate(t *testing.T, a, b wire.Queue, settings ...M) (stop func()) {
	return meanwhile(t, func(i int) error {
		_, err := alternate(i, a, b).Tenant.PutSettings(a.Name, settings[i%len(settings)]).Value()
		return err
	})
}

// trickle creates the jobs a few at a time, in order and through alternate
// servers. Its wait returns their ids.
func trickle(t *testing.T, a, b wire.Queue, jobs []M) (wait func() []string) {
	var ids []string
	failure := make(chan error, 1)
	go func() {
		defer close(failure)
		for batch := range slices.Chunk(jobs, 3) {
			created, err := alternate(len(ids), a, b).Tenant.CreateBatch(batch...).Value()
			if err != nil {
				failure <- err
				return
			}
			ids = append(ids, created.JobIDs...)
		}
	}()
	return func() []string {
		t.Helper()
		require.NoError(t, <-failure)
		return ids
	}
}

func TestNoJobIsLostOrRepeatedAsSettingsComeAndGo(t *testing.T) {
	t.Parallel()
	const jobs = 300
	f := startFleet(t)
	a, b := f.a, f.b
	stop := rotate(t, a, b, M{}, M{"concurrency": 3}, M{"fifo": "hold"}, M{}, M{"key_concurrency": 2, "events": true},
		M{"rate": wire.Rate(5, 20*time.Millisecond)}, M{"key_rate": wire.Rate(2, 20*time.Millisecond)})
	stopOverriding := meanwhile(t, func(i int) (err error) {
		if i%3 == 0 {
			_, err = b.Tenant.PutOverride(b.Name, "key-0", M{"concurrency": 1}).Value()
		} else {
			_, err = a.Tenant.DeleteOverride(a.Name, "key-0").Value()
		}
		return err
	})
	created := trickle(t, a, b, mixed(a, jobs, 5))
	c := crew{report: failFirstAttempt}
	c.drain(t, a, b, 8, jobs)
	stop()
	stopOverriding()
	ids := created()
	require.Equal(t, sorted(slices.Concat(ids, ids)), sorted(c.leases.IDs()))

	// No count has drifted.
	a.Tenant.DeleteOverride(a.Name, "key-0").OK(t)
	a.Set(t, M{"concurrency": 10, "key_concurrency": 2})
	a.Tenant.CreateBatch(mixed(a, 50, 5)...).OK(t)
	require.Equal(t, map[string]int{"key-0": 2, "key-1": 2, "key-2": 2, "key-3": 2, "key-4": 2}, b.Take(t, 100).PerKey())
}

func TestLimitHoldsWhileTheSettingsAroundItChange(t *testing.T) {
	t.Parallel()
	const jobs = 150
	a, b := twoServers(t, testdb.New(t))
	limit := M{"concurrency": 3}
	a.Set(t, limit)
	stop := rotate(t, a, b, limit.With(M{"fifo": "skip"}), limit, limit.With(M{"key_concurrency": 2}), limit.With(M{"events": true}))
	created := trickle(t, a, b, mixed(a, jobs, 5))
	var c crew
	c.drain(t, a, b, 12, jobs)
	stop()
	require.Equal(t, sorted(created()), sorted(c.leases.IDs()))
	require.LessOrEqual(t, c.peak, 3)
}

func TestLimitCountsTheClaimsAndBindsTheCreatesThatRaceIt(t *testing.T) {
	t.Parallel()
	const limit, racers = 8, 11
	a, b := twoServers(t, testdb.New(t))
	for round := range 20 {
		name := fmt.Sprint("round-", round)
		a, b := named(a, name), named(b, name)
		a.Fill(t, 20, wire.Key("a"))
		var leased atomic.Int32
		require.NoError(t, errors.Join(wire.Race(racers, func(i int) (err error) {
			switch q := alternate(i/2, a, b); {
			case i == racers/2:
				_, err = q.Tenant.PutSettings(name, M{alternate(round, "concurrency", "key_concurrency"): limit}).Value()
			case i%2 == 0:
				var reply wire.Leased
				reply, err = q.Worker.Lease(name, M{"lease_secs": 600}).Value()
				leased.Add(int32(len(reply.Jobs)))
			default:
				_, err = q.Tenant.Create(q.Job(wire.Key("a"))).Value()
			}
			return err
		})...))
		require.Len(t, b.Take(t, 100).IDs(), limit-int(leased.Load()), "round %d", round)
	}
}

func TestJobThatCommitsAfterAChangeOfSettingsObeysTheNewOnes(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]struct {
		from, to M
		admitted int
	}{
		"a limit is set":     {M{}, M{"key_concurrency": 1}, 0},
		"a limit is swapped": {M{"concurrency": 5}, M{"fifo": "skip"}, 0},
		"a limit is lifted":  {M{"key_concurrency": 1}, M{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			databaseURL := testdb.New(t)
			a, b := twoServers(t, databaseURL, "--mode=api")
			a.Set(t, change.from)
			running := a.Start(t, wire.Key("a"))
			late, commit := holdCreate(t, databaseURL, a, wire.Key("a"))
			put := wire.Begin(b.Tenant, func(tenant wire.Client) wire.Reply[wire.Object] { return tenant.PutSettings(b.Name, change.to) })
			require.Empty(t, b.Take(t, 10))
			commit()
			put.Reply().OK(t)
			id := late.Reply().OK(t).JobID

			leases := b.Take(t, 10)
			require.Len(t, leases, change.admitted)
			b.Worker.Complete(running, nil).OK(t)
			require.Equal(t, []string{id}, append(leases, b.Take(t, 10)...).IDs())
		})
	}
}

func TestLengthenedRateRemembersItsStartsPastTheOldSpan(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	const span = 2 * time.Second
	queues := wire.Map([]string{"rate", "key_rate"}, func(setting string) wire.Queue {
		q := named(a, setting)
		q.Set(t, M{setting: wire.Rate(2, span)})
		q.Fill(t, 4, wire.Key("a"))
		require.Len(t, q.Take(t, 10), 2)
		q.Set(t, M{setting: wire.Rate(2, time.Hour)})
		return q
	})

	// Let the old span pass, and the daemon tidy up after it.
	b.Enqueue(t, wire.RunIn(span))
	b.Claim(t)
	awaitJanitor(t, b)
	for _, q := range queues {
		assert.Empty(t, q.Take(t, 10).IDs(), q.Name)
	}
}
