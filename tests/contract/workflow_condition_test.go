package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestConditionDecidesWhetherAStepRuns(t *testing.T) {
	t.Parallel()
	const context = `{
		"n": 1, "zero": 0, "big": 9007199254740993, "huge": 1e400, "s": "héllo", "yes": true, "no": false, "nil": null,
		"list": [1, "two", {"three": [3]}], "obj": {"a": 1, "b": {"c": null}, "0": "key"}
	}`
	holds := map[string]bool{
		`{"path":"n"}`:                   true,
		`{"path":"no","op":"exists"}`:    true,
		`{"path":"zero","value":null}`:   true,
		`{"path":"nil"}`:                 false,
		`{"path":"absent"}`:              false,
		`{"path":"n.deeper"}`:            false,
		`{"path":"list.2.three.0"}`:      true,
		`{"path":"list.3"}`:              false,
		`{"path":"list.-1"}`:             false,
		`{"path":"obj.0","value":"key"}`: true,

		`{"path":"n","value":1}`:                                    true,
		`{"path":"n","op":"eq","value":1.0}`:                        true,
		`{"path":"n","value":10e-1}`:                                true,
		`{"path":"zero","value":-0.0}`:                              true,
		`{"path":"n","value":"1"}`:                                  false,
		`{"path":"no","value":false}`:                               true,
		`{"path":"zero","value":false}`:                             false,
		`{"path":"s","value":"h\u00e9llo"}`:                         true,
		`{"path":"big","value":9007199254740993}`:                   true,
		`{"path":"big","value":9007199254740992}`:                   false,
		`{"path":"obj","value":{"0":"key","b":{"c":null},"a":1.0}}`: true,
		`{"path":"obj","value":{"a":1}}`:                            false,
		`{"path":"list","value":["two",1,{"three":[3]}]}`:           false,
		`{"path":"absent","value":1}`:                               false,

		`{"path":"n","op":"ne","value":2}`:      true,
		`{"path":"n","op":"ne","value":1.0}`:    false,
		`{"path":"nil","op":"ne","value":1}`:    true,
		`{"path":"absent","op":"ne","value":1}`: true,

		`{"path":"n","op":"gt","value":0.5}`:                 true,
		`{"path":"n","op":"gt","value":1}`:                   false,
		`{"path":"n","op":"gte","value":1.0}`:                true,
		`{"path":"n","op":"gte","value":2}`:                  false,
		`{"path":"n","op":"lt","value":1}`:                   false,
		`{"path":"n","op":"lt","value":1.00000000000000001}`: true,
		`{"path":"n","op":"lte","value":1}`:                  true,
		`{"path":"n","op":"lte","value":-10}`:                false,
		`{"path":"big","op":"gt","value":9007199254740992}`:  true,
		`{"path":"huge","op":"lt","value":1e999999999}`:      true,
		`{"path":"s","op":"gt","value":"hz"}`:                true,
		`{"path":"s","op":"lt","value":"Z"}`:                 false,
		`{"path":"yes","op":"gt","value":false}`:             true,
		`{"path":"no","op":"gte","value":true}`:              false,
		`{"path":"n","op":"gte","value":"1"}`:                false,
		`{"path":"n","op":"lte","value":"1"}`:                false,
		`{"path":"obj.b","op":"gte","value":{"c":null}}`:     false,
		`{"path":"absent","op":"lt","value":1}`:              false,

		`{"path":"list","op":"contains","value":1.0}`:           true,
		`{"path":"list","op":"contains","value":{"three":[3]}}`: true,
		`{"path":"list","op":"contains","value":"tw"}`:          false,
		`{"path":"s","op":"contains","value":"éll"}`:            true,
		`{"path":"s","op":"contains","value":"H"}`:              false,
		`{"path":"obj.b","op":"contains","value":"c"}`:          true,
		`{"path":"obj","op":"contains","value":"key"}`:          false,
		`{"path":"obj","op":"contains","value":0}`:              false,
		`{"path":"n","op":"contains","value":1}`:                false,

		`{"path":"n","op":"in","value":["x",1.0]}`:   true,
		`{"path":"n","op":"in","value":["1"]}`:       false,
		`{"path":"n","op":"in","value":[]}`:          false,
		`{"path":"nil","op":"in","value":[null]}`:    true,
		`{"path":"absent","op":"in","value":[null]}`: false,

		`{"all":[{"path":"n"},{"path":"s"}]}`:                        true,
		`{"all":[{"path":"n"},{"path":"nil"}]}`:                      false,
		`{"any":[{"path":"nil"},{"path":"s"}]}`:                      true,
		`{"any":[{"path":"nil"},{"path":"absent"}]}`:                 false,
		`{"not":{"path":"absent","op":"gt","value":1}}`:              true,
		`{"not":{"any":[{"all":[{"path":"n"}]},{"path":"absent"}]}}`: false,
	}

	q := newQueue(t)
	var steps []M
	for condition := range holds {
		steps = append(steps, q.Step(condition, M{"when": raw(condition)}))
	}
	ran := map[string]bool{}
	for _, step := range q.Tenant.Steps(q.LaunchWith(t, wire.Given(raw(context)), steps...).ID).OK(t).Steps {
		ran[step.Name] = step.JobID != ""
	}
	require.Equal(t, holds, ran)
}

func TestUnmetConditionSkipsAStepButNotItsDependents(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	verdict := func(value bool) M { return M{"when": M{"path": "check.ok", "value": value}}.With(wire.After("check")) }
	flow := q.Launch(t,
		q.Step("check"), q.Step("accept", verdict(true)), q.Step("reject", verdict(false)),
		q.Step("report", wire.After("accept", "reject")),
	)
	q.CompleteStep(t, "check", M{"ok": true})
	q.CompleteStep(t, "accept", nil)
	requireObject(t, `{"_context":{"check":{"ok":true},"accept":{}}}`, q.CompleteStep(t, "report", nil).Payload)

	flow.Reaches(t, "completed", Steps{"check": "completed", "accept": "completed", "reject": "skipped", "report": "completed"})
	skipped := flow.Step(t, "reject")
	require.Equal(t, "condition not met", skipped.Error)
	require.Empty(t, skipped.JobID)
}

func TestWorkflowWhoseConditionsAreAllUnmetCompletes(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("each", never, wire.Over("absent")),
		wire.Nest("child", nested(0), never, wire.After("each")),
		wire.Gate("gate", never, wire.After("child")),
	)
	flow.Reaches(t, "completed", Steps{"each": "skipped", "child": "skipped", "gate": "skipped"})
	require.Equal(t, wire.Stats{WorkflowsCreated: 1, WorkflowsCompleted: 1}, q.Tenant.Stats().OK(t))
}
