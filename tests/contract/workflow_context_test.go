package contract

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestPayloadCarriesTheWholeContextAsItWasAtScheduling(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, wire.Given(M{"seed": 0}),
		q.Step("a"), q.Step("early"), q.Step("late"),
		q.Step("b", wire.After("a"), M{"payload": M{"own": true}}),
	)
	roots := q.ClaimSteps(t, "a", "early", "late")
	finish := func(lease wire.Lease, n int) {
		q.Worker.Complete(lease, M{"n": n}).OK(t)
		flow.AwaitStep(t, lease.Job.WorkflowStepID, "completed")
	}
	finish(roots[1], 1)
	finish(roots[0], 2)
	finish(roots[2], 3)

	b := q.CompleteStep(t, "b", nil)
	requireObject(t, `{"own":true,"_context":{"seed":0,"early":{"n":1},"a":{"n":2}}}`, b.Payload)
	requireObject(t, `{"seed":0,"early":{"n":1},"a":{"n":2},"late":{"n":3},"b":{}}`, flow.Await(t, "completed").Context)
	require.Equal(t, b.Payload, q.Get(t, b.ID).Payload)
	requireObject(t, `{"_context":{"seed":0}}`, q.Get(t, roots[2].Job.ID).Payload)
}

func TestEmptyContextIsLeftOutOfThePayload(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.LaunchWith(t, wire.Given(M{}), q.Step("a", M{"payload": M{"own": 1}}))
	require.Equal(t, wire.Object(`{"own":1}`), q.Claim(t).Job.Payload)
}

func TestLaterMembersReplaceEarlierOnesOfTheirName(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.LaunchWith(t, wire.Given(raw(`{"seed":"old","\u0061":"old","seed":0}`)),
		q.Step("a"),
		q.Step("b", wire.After("a"), M{"payload": M{"_context": "own"}}),
	)
	q.CompleteStep(t, "a", M{"new": 1})

	payload := q.Claim(t).Job.Payload
	requireObject(t, `{"_context":{"seed":0,"a":{"new":1}}}`, payload)
	require.NotContains(t, payload, "own")
	require.NotContains(t, payload+flow.Get(t).Context, "old")
}

func TestJSONPassesThroughAWorkflowAsItWasSent(t *testing.T) {
	t.Parallel()
	for name, value := range oddObjects {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			seed := value
			if name == "repeated key" { // A context has one member of each name, so the repeat goes inside one.
				seed = `{"seed":` + value + "}"
			}
			own := M{"payload": raw(value), "metadata": raw(value)}
			flow := q.LaunchWith(t, M{"context": raw(seed), "metadata": raw(value)},
				q.Step("job", own), wire.Gate("gate", wire.After("job")), q.Step("last", wire.After("gate")),
			)
			got := flow.Get(t)
			require.Equal(t, []wire.Object{seed, value, value, value}, []wire.Object{got.Context, got.Metadata, got.Steps[0].Payload, got.Steps[0].Metadata})

			require.Equal(t, value[:len(value)-1]+`,"_context":`+seed+"}", q.CompleteStep(t, "job", raw(value)).Payload)
			q.Tenant.Signal(flow.ID, "gate", raw(value)).OK(t)

			context := seed[:len(seed)-1] + `,"job":` + value + `,"gate":` + value + "}"
			last := q.Claim(t).Job
			require.Equal(t, `{"_context":`+context+"}", last.Payload)
			require.Equal(t, context, flow.Get(t).Context)
			require.Equal(t, last, q.Get(t, last.ID))
			require.Equal(t, last, q.Tenant.Watch(t, last.ID).Next(t))
			require.Contains(t, q.Tenant.Jobs("").OK(t).Jobs, last)
		})
	}
}

func TestJSONPassesThroughFanOutsAndSubWorkflowsAsItWasSent(t *testing.T) {
	t.Parallel()
	for name, value := range oddObjects {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			child := wire.Define(q.Step("each", wire.Over("list")))
			flow := q.LaunchWith(t, wire.Given(raw(value)), wire.Nest("child", child, M{"payload": M{"list": []raw{raw(value)}}}))

			payload := q.CompleteStep(t, "each", raw(value)).Payload
			require.Contains(t, payload, `"item":`+value)
			require.Contains(t, payload, `"_parent":`+value)
			require.Contains(t, flow.Await(t, "completed").Context, `"each":{"results":[`+value+`]}`)
		})
	}
}

func TestStepAndSignalNamesWorkInAnyScript(t *testing.T) {
	t.Parallel()
	const name = `送信 "رسالة" {NULL,\} a/b? 📨`
	q := newQueue(t)
	flow := q.LaunchWith(t, M{"name": name}, q.Step(name), wire.Gate("gate", wire.After(name), M{"signal": name}))
	q.CompleteStep(t, name, nil)
	q.Tenant.Signal(flow.ID, name, nil).OK(t)

	got := flow.Reaches(t, "completed", Steps{name: "completed", "gate": "completed"})
	require.Equal(t, name, got.Name)
	requireObject(t, fmt.Sprintf(`{%q:{},"gate":{}}`, name), got.Context)
}
