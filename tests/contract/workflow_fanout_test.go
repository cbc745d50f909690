package contract

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// listOf gives a workflow a context with n zeros under "list".
func listOf(n int) M { return wire.Given(M{"list": make([]int, n)}) }

// claimItems leases the n jobs of a fan-out and returns them by index.
func claimItems(t *testing.T, q wire.Queue, n int) wire.Leases {
	t.Helper()
	items := make(wire.Leases, n)
	for _, lease := range q.Gather(t, n) {
		items[lease.Job.Index(t)] = lease
	}
	return items
}

func TestFanOutMakesAJobForEachItem(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("find"),
		q.Step("each", wire.After("find"), wire.Over("find.rows"), M{"payload": M{"own": 1}, "metadata": M{"m": 2}, "config": M{"priority": 3}}),
	)
	q.CompleteStep(t, "find", raw(`{"rows":["a",null,{"b":[1]}],"more":true}`))

	items := claimItems(t, q, 3)
	for i, item := range []string{`"a"`, `null`, `{"b":[1]}`} {
		job := items[i].Job
		requireObject(t, fmt.Sprintf(`{"own":1,"item":%s,"_index":%d,"_context":{"find":{"more":true}}}`, item, i), job.Payload)
		requireObject(t, fmt.Sprintf(`{"m":2,"fan_out_index":%d,"fan_out_total":3}`, i), job.Metadata)
		require.Equal(t, []any{flow.ID, "each", int32(3)}, []any{job.WorkflowID, job.WorkflowStepID, job.Config.Priority})
	}
	require.Equal(t, items[0].Job.ID, flow.Step(t, "each").JobID)
}

func TestItemGoesUnderItsKeyInPlaceOfThePayloadsOwn(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.LaunchWith(t, wire.Given(M{"list": []int{7}, "rest": 1}), q.Step("each", M{
		"fan_out": M{"path": "list", "item_key": "row", "max_items": 1},
		"payload": M{"row": "own", "_index": "own"},
	}))
	payload := q.Claim(t).Job.Payload
	requireObject(t, `{"row":7,"_index":0,"_context":{"rest":1}}`, payload)
	require.NotContains(t, payload, "own")
}

func TestFanOutGathersResultsInItemOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(3), q.Step("each", wire.Over("list")), q.Step("sum", wire.After("each")))
	flow.Is(t, "running", Steps{"each": "pending", "sum": "pending"})

	items := claimItems(t, q, 3)
	for done, i := range []int{2, 0, 1} {
		wire.Eventually(t, "the items so far are counted", func() bool {
			return *flow.Step(t, "each").FanOut == wire.Tally{Total: 3, Completed: done}
		})
		flow.Is(t, "running", Steps{"each": "running", "sum": "pending"})
		q.Worker.Complete(items[i], M{"i": i}).OK(t)
	}
	requireObject(t, `{"_context":{"list":[0,0,0],"each":{"results":[{"i":0},{"i":1},{"i":2}]}}}`, q.Claim(t).Job.Payload)
	require.Equal(t, &wire.Tally{Total: 3, Completed: 3}, flow.Step(t, "each").FanOut)
}

func TestFanOutIsRunningOnceAnyItemHasStarted(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(3), q.Step("each", wire.Over("list")))
	flow.Is(t, "running", Steps{"each": "pending"})

	item := q.Claim(t)
	flow.Is(t, "running", Steps{"each": "running"})
	q.Worker.Complete(item, nil).OK(t)
	flow.Is(t, "running", Steps{"each": "running"})
	wire.Eventually(t, "the item is counted", func() bool { return flow.Step(t, "each").FanOut.Completed == 1 })
	flow.Is(t, "running", Steps{"each": "running"})
}

func TestFanOutOverNothingCompletesWithNoJobs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(0), q.Step("each", wire.Over("list")))
	requireObject(t, `{"list":[],"each":{"results":[]}}`, flow.Await(t, "completed").Context)
	require.Empty(t, flow.Step(t, "each").JobID)
	require.Zero(t, q.Tenant.Stats().OK(t).JobsCreated)
}

func TestFanOutWithNoUsableArrayFailsUnderItsPolicy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		context, fanOut M
		cause           string
	}{
		"missing":          {nil, M{"path": "list"}, "list"},
		"not an array":     {wire.Given(M{"list": M{}}), M{"path": "list"}, "array"},
		"over its limit":   {listOf(3), M{"path": "list", "max_items": 2}, "max_items.*2"},
		"over the default": {listOf(10_001), M{"path": "list"}, "10000"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			step := q.Step("each", M{"fan_out": test.fanOut})
			q.LaunchWith(t, test.context, step).Reaches(t, "failed", Steps{"each": "failed"})

			flow := q.LaunchWith(t, test.context, step.With(wire.OnFailure("skip")))
			flow.Reaches(t, "partially_failed", Steps{"each": "skipped"})
			require.Regexp(t, test.cause, flow.Step(t, "each").Error)
			require.Zero(t, q.Tenant.Stats().OK(t).JobsCreated)
		})
	}
}

func TestFailedItemCancelsItsSiblingsUnderHalt(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, listOf(3), q.Step("each", wire.Over("list")))
	items := claimItems(t, q, 3)
	q.Worker.Complete(items[0], nil).OK(t)
	wire.Eventually(t, "the item is counted", func() bool { return flow.Step(t, "each").FanOut.Completed == 1 })
	q.Worker.Fail(items[1], "boom", wire.Permanent).OK(t)

	requireObject(t, `{"list":[0,0,0]}`, flow.Reaches(t, "failed", Steps{"each": "failed"}).Context)
	step := flow.Step(t, "each")
	require.Regexp(t, `^[12] of 3 items failed; item 1: boom$`, step.Error)
	require.Equal(t, &wire.Tally{Total: 3, Completed: 1, Failed: 2}, step.FanOut)
	require.Equal(t, wire.Cancelled, q.Get(t, items[2].Job.ID).Status)
}

func TestFailedItemLetsItsSiblingsFinishUnderSkipAndContinue(t *testing.T) {
	t.Parallel()
	for policy, status := range map[wire.Policy]wire.StepStatus{"skip": "skipped", "continue": "failed"} {
		t.Run(string(policy), func(t *testing.T) {
			q := newQueue(t)
			flow := q.LaunchWith(t, listOf(3), q.Step("each", wire.Over("list"), wire.OnFailure(policy)), q.Step("sum", wire.After("each")))
			items := claimItems(t, q, 3)
			q.Worker.Fail(items[1], "boom", wire.Permanent).OK(t)
			q.Tenant.Cancel(items[2].Job.ID).OK(t)
			wire.Eventually(t, "both are counted", func() bool { return flow.Step(t, "each").FanOut.Failed == 2 })
			flow.Is(t, "running", Steps{"each": "running", "sum": "pending"})
			q.Worker.Complete(items[0], nil).OK(t)

			got := flow.Reaches(t, "partially_failed", Steps{"each": status, "sum": "skipped"})
			requireObject(t, `{"list":[0,0,0]}`, got.Context)
			step := flow.Step(t, "each")
			require.Equal(t, "2 of 3 items failed; item 1: boom", step.Error)
			require.Equal(t, &wire.Tally{Total: 3, Completed: 1, Failed: 2}, step.FanOut)
		})
	}
}
