package contract

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestEachAnswersPerWorkflowInOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	named := func(name, key string) M {
		return wire.Define(q.Step("a")).With(M{"name": name, "idempotency_key": key})
	}
	earlier := q.Tenant.Keyed("earlier").CreateWorkflow(wire.Define(wire.Gate("go"))).OK(t).WorkflowID

	results := q.Tenant.CreateEachWorkflow(
		named("first", " "),
		named("repeat", " earlier "),
		wire.Define(q.Step("a", wire.After("a"))),
		named("keyed", "twice"),
		named("repeat", "twice"),
	).OK(t).Results

	require.Len(t, results, 5)
	require.Equal(t, []wire.WorkflowResult{
		{WorkflowID: results[0].WorkflowID},
		{WorkflowID: earlier, Duplicate: true},
		{Error: results[2].Error},
		{WorkflowID: results[3].WorkflowID},
		{WorkflowID: results[3].WorkflowID, Duplicate: true},
	}, results)
	require.Contains(t, results[2].Error, "invalid workflow: ")
	require.Equal(t, "first", q.Tenant.Workflow(results[0].WorkflowID).OK(t).Name)
	require.Equal(t, "keyed", q.Tenant.Workflow(results[3].WorkflowID).OK(t).Name)
	require.Equal(t, results[3].WorkflowID, q.Tenant.Keyed("twice").CreateWorkflow(wire.Define(q.Step("a"))).OK(t).WorkflowID)
	require.Equal(t, wire.Stats{JobsCreated: 2, WorkflowsCreated: 3}, q.Tenant.Stats().OK(t))

	q.Report(t, q.Take(t, 2).Reports("complete")...)
	for _, i := range []int{0, 3} {
		wire.Flow{ID: results[i].WorkflowID, Tenant: q.Tenant}.Await(t, "completed")
	}
}

func TestEachAnswers200WhenEveryWorkflowIsBad(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	good := wire.Define(wire.Gate("go"))
	for mention, item := range map[string]M{
		"name":               nil,
		"steps must be":      good.With(M{"steps": 7}),
		"did you mean steps": good.With(M{"step": 7}),
		"idempotency_key":    good.With(M{"idempotency_key": nameOfSize(256)}),
		"traceparent":        good.With(M{"traceparent": "not a trace"}),
		"not a known field":  wire.Define(wire.Nest("child", good.With(M{"idempotency_key": "k"}))),
	} {
		results := tenant.CreateEachWorkflow(item, item).OK(t).Results
		require.Len(t, results, 2)
		require.Contains(t, results[1].Error, mention)
	}
	requireNothingStored(t, tenant)
}

func TestEachRefusesTooManyWorkflowsOrStepsAsAWhole(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	ofSize := func(steps int) M {
		gates := make([]M, steps-1)
		for i := range gates {
			gates[i] = wire.Gate(fmt.Sprint(i))
		}
		return wire.Define(wire.Nest("child", wire.Define(gates...)))
	}
	tenant.CreateEachWorkflow().Refused(t, http.StatusBadRequest, "workflows")
	tenant.CreateEachWorkflow(slices.Repeat([]M{ofSize(2)}, 1001)...).Refused(t, http.StatusBadRequest, "workflows", "1000")
	tenant.CreateEachWorkflow(ofSize(5000), ofSize(5001)).Refused(t, http.StatusBadRequest, "steps", "10000")
	tenant.Keyed("k").CreateEachWorkflow(ofSize(2)).Refused(t, http.StatusBadRequest, "Idempotency-Key", "idempotency_key")
	requireNothingStored(t, tenant)

	results := tenant.CreateEachWorkflow(ofSize(10_001), ofSize(2)).OK(t).Results
	require.Contains(t, results[0].Error, "10000")
	require.NotEmpty(t, results[1].WorkflowID)
	for _, result := range tenant.CreateEachWorkflow(slices.Repeat([]M{ofSize(10)}, 1000)...).OK(t).Results {
		require.Empty(t, result.Error)
	}
}
