package faults

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestWorkflowEndsWhateverBecomesOfADependency(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	for name, lose := range map[string]func(*testing.T, wire.Queue){
		"failed":    func(t *testing.T, q wire.Queue) { q.Worker.Fail(q.Claim(t), "boom").OK(t) },
		"cancelled": func(t *testing.T, q wire.Queue) { q.Tenant.Cancel(q.Claim(t).Job.ID).OK(t) },
		"abandoned": func(t *testing.T, q wire.Queue) { q.Claim(t, M{"lease_secs": 1}) },
	} {
		t.Run(name, func(t *testing.T) {
			q := named(f.a, name)
			dependency := q.Step("dependency", M{"config": M{"max_retries": 0}})
			parent := q.Step("parent", wire.After("dependency"))
			asItem := q.LaunchWith(t, wire.Given(rows(1)), dependency.With(wire.Over("rows")), parent)
			asChild := q.Launch(t, wire.Nest("dependency", wire.Define(dependency), wire.OnFailure("continue")), parent)
			asStep := q.Launch(t, dependency.With(wire.OnFailure("skip")), parent)
			for range 3 {
				lose(t, named(f.b, name))
			}

			asItem.Reaches(t, "failed", wire.Statuses{"dependency": "failed", "parent": "cancelled"})
			asChild.Reaches(t, "partially_failed", wire.Statuses{"dependency": "failed", "parent": "skipped"})
			asStep.Reaches(t, "partially_failed", wire.Statuses{"dependency": "skipped", "parent": "skipped"})
		})
	}

	t.Run("fanned out over nothing", func(t *testing.T) {
		flow := f.a.Launch(t, findThenFanOut(f.a)...)
		f.b.CompleteStep(t, "find", rows(0))
		f.b.CompleteStep(t, "join", nil)
		flow.Await(t, "completed")
	})
}

// findThenFanOut are steps that fan out over the [rows] that the first returns.
func findThenFanOut(q wire.Queue) []M {
	return []M{q.Step("find"), q.Step("each", wire.After("find"), wire.Over("find.rows")), q.Step("join", wire.After("each"))}
}

func rows(n int) M { return M{"rows": make([]int, n)} }

func TestFanOutHasOneSetOfItemsHoweverOftenItsSourceRuns(t *testing.T) {
	t.Parallel()
	const size = 50
	f := startFleet(t)
	a, b := f.a, f.b
	steps := findThenFanOut(a)
	steps[0]["config"] = wire.RetryAtOnce
	flow := a.Launch(t, steps...)

	// The first worker is given up for dead, and the second repeats its report
	// around a crash.
	zombie, heir := a.Claim(t, M{"lease_secs": 1}), b.Claim(t)
	b.Worker.Complete(heir, rows(size)).OK(t)
	f.crash()
	a.Worker.Complete(heir, rows(size)).OK(t)
	a.Worker.Complete(zombie, rows(size)).Refused(t, http.StatusConflict)

	b.Report(t, b.Gather(t, size).Reports("complete")...)
	b.CompleteStep(t, "join", nil)
	flow.Await(t, "completed")
	require.Equal(t, size+2, a.Tenant.Stats().OK(t).JobsCreated)
}

func TestRacingRetriesOfAFanOutMakeOneNewSetOfItems(t *testing.T) {
	t.Parallel()
	const size = 50
	f := startFleet(t)
	a, b := f.a, f.b
	flow := a.Launch(t, findThenFanOut(a)...)
	a.CompleteStep(t, "find", rows(size))
	old := a.Gather(t, size)
	a.Worker.Fail(old[0], "boom", wire.Permanent).OK(t)
	b.Report(t, old[1:size/2].Reports("complete")...)
	flow.Await(t, "failed")

	statuses := wire.Race(6, func(i int) int { return alternate(i, a, b).Tenant.RetryWorkflow(flow.ID).Status })
	require.ElementsMatch(t, append(slices.Repeat([]int{http.StatusConflict}, 5), http.StatusNoContent), statuses)
	b.Report(t, old[size/2:].Reports("complete")...)
	awaitAdvance(t, a)
	require.Equal(t, &wire.Tally{Total: size}, flow.Step(t, "each").FanOut)

	b.Report(t, b.Gather(t, size).Reports("complete")...)
	b.CompleteStep(t, "join", nil)
	require.Equal(t, 1, flow.Await(t, "completed").RetryCount)
	require.Equal(t, 2*size+2, a.Tenant.Stats().OK(t).JobsCreated)
}

const wide = 10_000

// completeWide completes n jobs, a thousand at a time through each server in turn.
func completeWide(t *testing.T, f fleet, n int, result func(wire.Job) M) {
	t.Helper()
	for turn := 0; n > 0; turn++ {
		q := alternate(turn, f.a, f.b)
		leases := q.Worker.Exchange(q.Name, M{"max_jobs": n, "wait_secs": wire.LongestWait, "lease_secs": 600}).OK(t).Jobs
		q.Report(t, wire.Map(leases, func(l wire.Lease) M { return l.Report("complete", M{"result": result(l.Job)}) })...)
		n -= len(leases)
	}
}

func TestJoinOfAWideFanOutGetsEveryResultInOrder(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	flow := f.a.Launch(t, findThenFanOut(f.a)...)
	f.a.CompleteStep(t, "find", rows(wide))
	completeWide(t, f, wide, func(job wire.Job) M { return M{"i": job.Index(t)} })

	var payload struct {
		Context struct {
			Each struct{ Results []struct{ I int } }
		} `json:"_context"`
	}
	require.NoError(t, json.Unmarshal([]byte(f.b.CompleteStep(t, "join", nil).Payload), &payload))
	require.Len(t, payload.Context.Each.Results, wide)
	for i, result := range payload.Context.Each.Results {
		require.Equal(t, i, result.I)
	}
	flow.Await(t, "completed")
	require.Equal(t, wide+2, f.a.Tenant.Stats().OK(t).JobsCreated)
}

func TestJoinOfManyStepsRunsOnceWithEveryResult(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	names, want := make([]string, wide-1), map[string]map[string]string{}
	for i := range names {
		names[i] = strconv.Itoa(i)
		want[names[i]] = map[string]string{"from": names[i]}
	}
	steps := wire.Map(names, func(name string) M { return f.a.Step(name) })
	flow := f.a.Launch(t, append(steps, f.a.Step("join", wire.After(names...)))...)
	completeWide(t, f, len(names), func(job wire.Job) M { return M{"from": job.WorkflowStepID} })

	payload, err := json.Marshal(M{"_context": want})
	require.NoError(t, err)
	require.JSONEq(t, string(payload), string(f.b.CompleteStep(t, "join", nil).Payload))
	flow.Await(t, "completed")
	require.Equal(t, wide, f.a.Tenant.Stats().OK(t).JobsCreated)
}
