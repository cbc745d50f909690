package faults

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestFIFOKeepsItsOrderThroughRetriesAndChangesOfSettings(t *testing.T) {
	t.Parallel()
	const jobs, keys = 120, 6
	f := startFleet(t)
	f.a.Set(t, M{"fifo": "skip"})
	stop := rotate(t, f.a, f.b, M{"fifo": "hold"}, M{"fifo": "skip", "concurrency": 4}, M{"fifo": "skip", "events": true})
	created := trickle(t, f.a, f.b, mixed(f.a, jobs, keys))
	c := crew{report: failFirstAttempt}
	c.drain(t, f.a, f.b, 12, jobs)
	stop()

	want, got := map[string][]string{}, map[string][]string{}
	for i, id := range created() {
		key := fmt.Sprint("key-", i%keys)
		want[key] = append(want[key], id, id)
	}
	for _, lease := range c.leases {
		got[lease.Job.Key()] = append(got[lease.Job.Key()], lease.Job.ID)
	}
	require.Equal(t, want, got)
	require.Equal(t, 1, c.keyPeak)
}

func TestDeadHeadIsSkippedOrHeldWhileWorkersWait(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	for _, test := range []struct {
		fifo, remedy string
		order        []string
	}{
		{"skip", "replay", []string{"A", "A", "B", "C", "A"}},
		{"hold", "replay", []string{"A", "A", "A", "B", "C"}},
		{"hold", "delete", []string{"A", "A", "B", "C"}},
	} {
		name := test.fifo + "-" + test.remedy
		t.Run(name, func(t *testing.T) {
			a, b := named(a, name), named(b, name)
			a.Set(t, M{"fifo": test.fifo})
			a.Tenant.CreateBatch(wire.Map([]string{"A", "B", "C"}, func(task string) M {
				return a.Job(M{"task_name": task}, wire.Key("a"), wire.RetryAtOnce, Config{"max_retries": 1})
			})...).OK(t)

			var order []string
			for poll := b.Poll(); len(order) < len(test.order); {
				lease := poll.Reply().OK(t).Jobs[0]
				order = append(order, lease.Job.TaskName)
				poll = b.Poll()
				t.Cleanup(poll.HangUp)
				if len(order) > 2 {
					a.Worker.Complete(lease, nil).OK(t)
					continue
				}
				a.Worker.Fail(lease, "boom").OK(t)
				for _, letter := range a.Tenant.DeadLetters("queue=" + name).OK(t).DeadLetters {
					if test.remedy == "replay" {
						a.Tenant.Replay(letter.ID).OK(t)
					} else {
						a.Tenant.DeleteLetter(letter.ID).OK(t)
					}
				}
			}
			require.Equal(t, test.order, order)
		})
	}
}

func TestClaimNeverSlipsBetweenADeathAndItsReplay(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	a.Set(t, M{"fifo": "hold"})
	head := a.Start(t, wire.Key("a"), M{"task_name": "head"})
	a.Enqueue(t, wire.Key("a"))

	claims := make(chan wire.Lease, 100)
	claim := func(i int) error {
		reply, err := alternate(i, a, b).Worker.Lease(a.Name, M{"lease_secs": 600}).Value()
		for _, lease := range reply.Jobs {
			claims <- lease
		}
		return err
	}
	for range 4 {
		defer meanwhile(t, claim)()
	}
	for round := range 30 {
		alternate(round, a, b).Worker.Fail(head, "boom", wire.Permanent).OK(t)
		require.Equal(t, 1, alternate(round/2, a, b).Tenant.ReplayMany(M{}).OK(t).Replayed)
		select {
		case head = <-claims:
			require.Equal(t, "head", head.Job.TaskName, "round %d", round)
		case <-time.After(wire.Patience):
			t.Fatalf("round %d: the replay was never leased", round)
		}
	}
}

func TestFIFOJobThatCommitsLateWaitsForTheOneRunning(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL)
	a.Set(t, M{"fifo": "skip"})
	a.Worker.Complete(a.Start(t, wire.Key("a")), nil).OK(t)
	late, commit := holdCreate(t, databaseURL, a, wire.Key("a"))
	ids := b.Fill(t, 2, wire.Key("a"))
	running := b.Claim(t)
	commit()
	id := late.Reply().OK(t).JobID

	for _, next := range []string{id, ids[1]} {
		require.Empty(t, b.Take(t, 10))
		b.Worker.Complete(running, nil).OK(t)
		running = b.Claim(t)
		require.Equal(t, next, running.Job.ID)
	}
}
