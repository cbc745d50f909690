package faults

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestJoinRunsOnceWhenItsDependenciesEndTogetherJustBeforeACrash(t *testing.T) {
	t.Parallel()
	const rounds, size = 3, 20
	f := startFleet(t)
	a, b := f.a, f.b
	for range rounds {
		flows := launchMany(t, a, size, a.Step("left"), a.Step("right"), a.Step("join", wire.After("left", "right")))
		sides := a.Gather(t, 2*size) // in order of creation, so each pair is split between the servers
		for _, reply := range wire.Race(2*size, func(i int) wire.Reply[wire.None] {
			return alternate(i, a, b).Worker.Complete(sides[i], M{"done": true})
		}) {
			reply.OK(t)
		}
		f.crash()

		joins := b.Gather(t, size)
		for _, join := range joins {
			require.JSONEq(t, `{"_context":{"left":{"done":true},"right":{"done":true}}}`, string(join.Job.Payload))
		}
		b.Report(t, joins.Reports("complete")...)
		for _, flow := range flows {
			flow.Await(t, "completed")
		}
	}
	require.Equal(t, 3*rounds*size, a.Tenant.Stats().OK(t).JobsCreated)
}

func TestNoStepStartsAfterACancelThatRacesACompletion(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	a, b := f.a, f.b
	next := named(a, "next")
	steps := []M{a.Step("first"), next.Step("second", wire.After("first")), wire.Nest("child", wire.Define(next.Step("inner")), wire.After("first"))}

	answered := map[string][]wire.StepState{}
	for round := range 40 {
		flow, lease := a.Launch(t, steps...), a.Claim(t)
		replies := wire.Race(2, func(i int) wire.Reply[wire.None] {
			if i == 0 {
				return b.Worker.Complete(lease, nil)
			}
			time.Sleep(time.Duration(round) * 250 * time.Microsecond) // to land before, during and after the advance
			return a.Tenant.CancelWorkflow(flow.ID)
		})
		replies[1].OK(t)
		require.Contains(t, []int{http.StatusNoContent, http.StatusConflict}, replies[0].Status)
		require.Empty(t, next.Take(t, 10))
		require.EqualValues(t, "cancelled", flow.Step(t, "second").Status)
		answered[flow.ID] = a.Tenant.Steps(flow.ID).OK(t).Steps
	}

	awaitAdvance(t, a)
	require.Empty(t, next.Take(t, 10))
	require.Empty(t, a.Tenant.Workflows("status=running").OK(t).Workflows)
	for id, steps := range answered {
		require.Equal(t, steps, b.Tenant.Steps(id).OK(t).Steps)
	}
}

func TestRacingSignalsHaveOneWinnerWhetherOrNotTheStepIsWaitingYet(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	a, b := f.a, f.b
	flows := launchMany(t, a, 30, a.Step("first"), wire.Gate("go", wire.After("first")))
	for round, lease := range a.Gather(t, len(flows)) {
		replies := wire.Race(3, func(i int) wire.Reply[wire.None] {
			if i == 2 {
				return a.Worker.Complete(lease, nil)
			}
			time.Sleep(time.Duration(round) * 250 * time.Microsecond)
			return alternate(i, a, b).Tenant.Signal(lease.Job.WorkflowID, "go", M{"from": i})
		})
		winner := slices.IndexFunc(replies[:2], func(r wire.Reply[wire.None]) bool { return r.Status == http.StatusNoContent })
		require.NotEqual(t, -1, winner)
		replies[1-winner].Refused(t, http.StatusConflict)
		replies[2].OK(t)

		got := wire.Flow{ID: lease.Job.WorkflowID, Tenant: b.Tenant}.Await(t, "completed")
		require.JSONEq(t, fmt.Sprintf(`{"first":{},"go":{"from":%d}}`, winner), string(got.Context))
	}
}

func TestSignalAtItsTimeoutHasOneOutcome(t *testing.T) {
	t.Parallel()
	const size = 40
	f := startFleet(t)
	a, b := f.a, f.b
	flows := launchMany(t, a, size, wire.Gate("go", M{"signal_timeout_secs": 1}), a.Step("next", wire.After("go")))
	timeouts := wire.Map(flows, func(flow wire.Flow) time.Time { return flow.Step(t, "go").StartedAt.Add(time.Second) })

	replies := wire.Race(size, func(i int) wire.Reply[wire.None] {
		time.Sleep(time.Until(timeouts[i]) + time.Duration(i-size/4)*4*time.Millisecond)
		return alternate(i, a, b).Tenant.Signal(flows[i].ID, "go", M{"sent": true})
	})
	a.Report(t, a.Gather(t, size).Reports("complete")...)

	outcomes := map[int]string{http.StatusNoContent: `{"sent":true}`, http.StatusConflict: `{"timed_out":true}`}
	for i, reply := range replies {
		require.Contains(t, outcomes, reply.Status)
		require.JSONEq(t, `{"next":{},"go":`+outcomes[reply.Status]+"}", string(flows[i].Await(t, "completed").Context))
	}
	require.Equal(t, size, a.Tenant.Stats().OK(t).JobsCreated)
}

func TestRacingCreatesUnderOneKeyMakeOneWorkflow(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	replies := wire.Race(20, func(i int) wire.Reply[wire.CreatedWorkflow] {
		return alternate(i, a, b).Tenant.Keyed("k").CreateWorkflow(wire.Define(a.Step("only")))
	})
	for _, reply := range replies {
		require.Equal(t, replies[0].OK(t), reply.OK(t))
	}
	require.Equal(t, wire.Stats{JobsCreated: 1, WorkflowsCreated: 1}, a.Tenant.Stats().OK(t))
}
