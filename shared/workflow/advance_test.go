package workflow

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/job"
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// world plays the store: it keeps a workflow, and gives Advance only what it asks for.
type world struct {
	full    Snapshot
	pending []Event // the ends of jobs that are out, and deferred starts
	starts  map[int32]int
	touched int // steps loaded
}

func newWorld(t require.TestingT, definition *CreateWorkflow) *world {
	require.NoError(t, definition.Clean())
	return &world{full: *NewSnapshot(definition, definition.Context), starts: map[int32]int{}}
}

func (w *world) advance(budget int, events ...Event) {
	partial := Snapshot{State: w.full.State, StepCount: w.full.StepCount, Nodes: map[int32]*Node{}, Gathered: map[int32]job.Object{}}
	load := func(numbers []int32, withPlans bool) {
		for _, number := range numbers {
			node := *w.full.Nodes[number]
			if had := partial.Nodes[number]; !withPlans && (had == nil || had.Plan == nil) {
				node.Plan = nil
			}
			partial.Nodes[number] = &node
			w.touched++
		}
	}
	for {
		out, needs := Advance(&partial, events, budget)
		if !needs.Any() {
			w.write(out)
			return
		}
		if needs.AllNodes || needs.AllPlans {
			load(slices.Collect(maps.Keys(w.full.Nodes)), needs.AllPlans)
		}
		load(needs.Nodes, false)
		load(needs.Plans, true)
		for _, number := range needs.Gathered {
			partial.Gathered[number] = noResults
		}
		if needs.Context {
			partial.Context = w.full.Context
		}
	}
}

func (w *world) write(out Outcome) {
	w.full.State = out.State
	for _, node := range out.Changed {
		node.Plan = w.full.Nodes[node.Number].Plan
		w.full.Nodes[node.Number] = node
	}
	for _, jobs := range out.Jobs {
		w.starts[jobs.Node.Number]++
		for draft := range jobs.Drafts(job.Draft{}, job.StepLink{}) {
			w.pending = append(w.pending, Event{Kind: JobEnded, Step: draft.Step.Number, Run: draft.Step.Run, Item: draft.Step.Item, Result: job.Empty})
		}
	}
	for _, timer := range out.Timers {
		w.pending = append(w.pending, Event{Kind: timer.Kind, Step: timer.Step, Run: timer.Run})
	}
}

// fate is what the model knows of a step beforehand.
type fate struct {
	after           []int
	policy          Policy
	passes, fansOut bool
	fails           bool
}

func drawWorkflow(t *rapid.T) (*CreateWorkflow, []fate) {
	count := rapid.IntRange(1, 9).Draw(t, "steps")
	fates, order := make([]fate, count), rapid.Permutation(indexes(count)).Draw(t, "order")
	definition := &CreateWorkflow{Name: "w", Steps: make([]CreateStep, count), Context: job.Object(`{"list":[1,2,3]}`)}
	rarely := rapid.Map(rapid.IntRange(0, 4), func(n int) bool { return n == 4 })
	for rank, i := range order {
		f := fate{
			policy: rapid.SampledFrom([]Policy{Continue, Skip, Halt}).Draw(t, "policy"),
			passes: rarely.Draw(t, "passes"), fansOut: rarely.Draw(t, "fans out"), fails: rarely.Draw(t, "fails"),
		}
		step := CreateStep{Name: fmt.Sprint(i), Task: "t", OnFailure: f.policy}
		if rank > 0 {
			f.after = rapid.SliceOfN(rapid.SampledFrom(order[:rank]), 0, 3).Draw(t, "after")
		}
		for _, upstream := range f.after {
			step.DependsOn = append(step.DependsOn, fmt.Sprint(upstream))
		}
		if f.passes {
			step.When = &Condition{Path: new("absent")}
		}
		if f.fansOut {
			step.FanOut = &FanOut{Path: "list"}
		}
		fates[i], definition.Steps[i] = f, step
	}
	return definition, fates
}

func indexes(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

// expected is the model: how a step ends if nothing halts the workflow, whatever the order.
func expected(fates []fate, i int) (status StepStatus, succeeds bool) {
	f := fates[i]
	switch {
	case slices.ContainsFunc(f.after, func(upstream int) bool { _, ok := expected(fates, upstream); return !ok }):
		return StepSkipped, false
	case f.passes:
		return StepSkipped, true
	case !f.fails:
		return StepCompleted, true
	case f.policy == Skip:
		return StepSkipped, false
	default:
		return StepFailed, false
	}
}

// run delivers what is pending, in any order and grouping, until the workflow ends.
func (w *world) run(t *rapid.T, fates []fate) {
	budgets := rapid.SampledFrom([]int{1 << 20, 1})
	w.advance(budgets.Draw(t, "budget"), Event{Kind: Begin})
	for !w.full.Status.Final() {
		require.NotEmpty(t, w.pending, "the workflow is stuck")
		w.pending = rapid.Permutation(w.pending).Draw(t, "order")
		events := slices.Clone(w.pending[:rapid.IntRange(1, len(w.pending)).Draw(t, "batch")])
		w.pending = w.pending[len(events):]
		for i, e := range events {
			events[i].Failed, events[i].Error = fates[e.Step].fails && (e.Item == nil || *e.Item == 1), "boom"
		}
		w.advance(budgets.Draw(t, "budget"), events...)
		for number, node := range w.full.Nodes {
			for _, upstream := range fates[number].after {
				require.True(t, !node.Started || w.full.Nodes[int32(upstream)].succeeded(), "a step started before its dependency succeeded")
			}
		}
	}
}

func (w *world) check(t *rapid.T, fates []fate) {
	var halts bool
	var successes, skips int
	firstFailed := -1
	for i, f := range fates {
		status, succeeds := expected(fates, i)
		switch {
		case succeeds:
			successes++
		case status == StepSkipped:
			skips++
		case firstFailed < 0:
			firstFailed = i
		}
		halts = halts || status == StepFailed && f.policy == Halt
	}
	for i := range fates {
		node := w.full.Nodes[int32(i)]
		if status, _ := expected(fates, i); !halts || node.Status != StepCancelled {
			require.Equal(t, status, node.Status, "step %d", i)
		}
	}
	want := PartiallyFailed
	if successes == len(fates) {
		want = Completed
	} else if halts || successes+skips == 0 {
		want = Failed
	}
	require.Equal(t, want, w.full.Status)
	require.Equal(t, firstFailed >= 0, w.full.Error != "")
	if firstFailed >= 0 && !halts {
		require.Contains(t, w.full.Error, fmt.Sprintf("step '%d' failed", firstFailed))
	}
}

func TestAdvanceFollowsTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definition, fates := drawWorkflow(t)
		w := newWorld(t, definition)
		w.run(t, fates)
		w.check(t, fates)
		for number, starts := range w.starts {
			require.Equal(t, 1, starts, "step %d", number)
		}
		if w.full.Status == Completed {
			return
		}

		// A retry, with the first run's events still arriving, runs only what did not succeed.
		kept := map[int32]bool{}
		for number, node := range w.full.Nodes {
			kept[number], fates[number].fails = node.succeeded(), false
		}
		clear(w.starts)
		w.run(t, fates)
		w.check(t, fates)
		for number, succeeded := range kept {
			require.Equal(t, !succeeded && !fates[number].passes, w.starts[number] == 1, "step %d", number)
		}
	})
}

func TestNothingStartsOnceAWorkflowIsCancelled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definition, _ := drawWorkflow(t)
		w := newWorld(t, definition)
		w.advance(1<<20, Event{Kind: Begin})
		started, cut := maps.Clone(w.starts), rapid.IntRange(0, len(w.pending)).Draw(t, "ended first")
		w.advance(1<<20, append(slices.Clone(w.pending[:cut]), Event{Kind: Cancel, Error: CancelledByUser})...)
		state := w.full.State
		w.advance(1<<20, w.pending[cut:]...)
		require.True(t, state.Status.Final())
		require.Equal(t, []any{state, started}, []any{w.full.State, w.starts})
		for _, e := range w.pending[:cut] {
			require.True(t, e.Item != nil || w.full.Nodes[e.Step].Status == StepCompleted, "finished work is kept")
		}
	})
}

func TestAnEndingLooksOnlyAtTheStepsItReaches(t *testing.T) {
	definition, join := &CreateWorkflow{Name: "wide"}, CreateStep{Name: "join", Task: "t"}
	for i := range 1000 {
		definition.Steps = append(definition.Steps, CreateStep{Name: fmt.Sprint(i), Task: "t"})
		join.DependsOn = append(join.DependsOn, fmt.Sprint(i))
	}
	definition.Steps = append(definition.Steps, join)
	w := newWorld(t, definition)
	w.advance(1<<20, Event{Kind: Begin})
	for _, e := range slices.Clone(w.pending) {
		w.touched = 0
		w.advance(1<<20, e)
		require.LessOrEqual(t, w.touched, 4)
	}
	require.Equal(t, 1, w.starts[1000])
}

func TestAConditionThatWouldTakeAgesFailsItsStep(t *testing.T) {
	when := &Condition{All: slices.Repeat([]Condition{{Path: new("big")}}, 100)}
	w := newWorld(t, &CreateWorkflow{
		Name: "w", Context: job.With(job.Empty, job.MemberOf("big", make([]byte, 500_000))),
		Steps: []CreateStep{{Name: "a", Task: "t", When: when}},
	})
	w.advance(1, Event{Kind: Begin})
	require.Contains(t, w.full.Error, "its condition would read more than")
}

func TestNoMoreResultsAreGatheredThanTheContextCanHold(t *testing.T) {
	definition := &CreateWorkflow{Name: "w", Context: job.Object(`{"list":[0]}`)}
	for i := range 100 {
		definition.Steps = append(definition.Steps, CreateStep{Name: fmt.Sprint(i), Task: "t", FanOut: &FanOut{Path: "list"}, OnFailure: Continue})
	}
	w := newWorld(t, definition)
	w.advance(1<<20, Event{Kind: Begin})
	for i := range w.pending {
		w.pending[i].ResultBytes = 400_000
	}
	_, needs := Advance(&w.full, w.pending, 1<<20)
	require.Equal(t, []int32{0, 1}, needs.Gathered)
}

func TestResultsShareAPartUntilAJobNeedsTheContext(t *testing.T) {
	no, gate := new("never sent"), new("sent")
	definition := &CreateWorkflow{Name: "w", Steps: []CreateStep{
		{Name: "a", Signal: gate}, {Name: "b", Signal: gate}, {Name: "job", Task: "t"}, {Name: "c", Signal: gate}, {Name: "d", Signal: no},
	}}
	w := newWorld(t, definition)
	for _, number := range []int32{0, 1, 3} {
		w.full.Nodes[number].Plan.Signal = job.Empty
	}
	out, _ := Advance(&w.full, []Event{{Kind: Begin}}, 1<<20)
	require.Equal(t, []Part{{2, job.Object(`{"a":{},"b":{}}`)}, {3, job.Object(`{"c":{}}`)}}, out.Parts)
	require.Equal(t, int64(2), out.Jobs[0].ContextSeq)
}
