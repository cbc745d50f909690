package contract

import (
	"net/http"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestBadWorkflowIsRefusedByFieldAndCause(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for name, test := range map[string]struct {
		fields   M
		mentions string
	}{
		"no name":                  {M{"name": nil}, "name"},
		"blank name":               {M{"name": " "}, "name blank"},
		"NUL in the name":          {M{"name": "a\x00"}, "name control"},
		"no steps":                 {M{"steps": nil}, "step"},
		"empty steps":              {M{"steps": []M{}}, "step"},
		"object for steps":         {M{"steps": M{}}, "steps array"},
		"null for a step":          {M{"steps": []any{nil}}, "step"},
		"unnamed step":             {wire.Define(q.Step("a", M{"name": nil})), "step name"},
		"blank step name":          {wire.Define(q.Step(" ")), "step name blank"},
		"newline in a step name":   {wire.Define(q.Step("a\nb")), "step name control"},
		"array for a context":      {wire.Given([]int{}), "context object"},
		"invalid UTF-8 in context": {wire.Given(raw("{\"a\":\"\xff\"}")), "context UTF-8"},
		"reserved metadata":        {M{"metadata": M{"queueflow": 1}}, "metadata reserved"},
		"fractional timeout":       {M{"timeout_secs": 1.5}, "timeout_secs"},
		"mistyped field":           {M{"timeout_sec": 1}, "timeout_secs"},
	} {
		t.Run(name, func(t *testing.T) {
			q.Tenant.CreateWorkflow(wire.Define(q.Step("a")).With(test.fields)).Refused(t, http.StatusBadRequest, strings.Fields(test.mentions)...)
		})
	}
	for _, body := range []wire.Verbatim{"", "{", "[]", "7", "{}{}"} {
		q.Tenant.CreateWorkflow(body).Refused(t, http.StatusBadRequest, "validation error: ")
	}
	requireNothingStored(t, q.Tenant)
}

func TestBadGraphIsRefusedByStep(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for name, test := range map[string]struct {
		steps    []M
		mentions string
	}{
		"one name twice":      {[]M{q.Step("twin"), q.Step("twin")}, "duplicate twin"},
		"unknown dependency":  {[]M{q.Step("lost", wire.After("ghost"))}, "'lost' ghost"},
		"its own dependency":  {[]M{q.Step("loop", wire.After("loop"))}, "loop"},
		"cycle behind a root": {[]M{q.Step("a"), q.Step("b", wire.After("a", "d")), q.Step("c", wire.After("b")), q.Step("d", wire.After("c"))}, "cycle"},
		"a child's dependency on a step of its parent": {
			[]M{q.Step("outer"), wire.Nest("child", wire.Define(q.Step("inner", wire.After("outer"))))}, "'child' 'inner' outer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			mentions := append(strings.Fields(test.mentions), "invalid workflow: ")
			q.Tenant.CreateWorkflow(wire.Define(test.steps...)).Refused(t, http.StatusBadRequest, mentions...)
		})
	}
	requireNothingStored(t, q.Tenant)
}

func TestBadStepIsRefusedByNameAndField(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	task := func(fields ...M) M { return q.Step("bad", fields...) }
	when := func(condition string) M { return task(M{"when": raw(condition)}) }
	fanOut := func(fanOut M) M { return task(M{"fan_out": fanOut}) }
	child := wire.Define(q.Step("inner"))

	for name, test := range map[string]struct {
		step     M
		mentions string
	}{
		"nothing to do":          {M{"name": "bad"}, "task_name"},
		"blank task":             {task(M{"task_name": " "}), "task_name"},
		"NUL in a task":          {task(M{"task_name": "a\x00"}), "task_name control"},
		"task and workflow":      {task(M{"workflow": child}), "task_name workflow"},
		"task and signal":        {task(M{"signal": "go"}), "task_name signal"},
		"task and sleep":         {task(M{"sleep_secs": 1}), "task_name sleep_secs"},
		"signal and sleep":       {wire.Gate("bad", M{"sleep_secs": 1}), "signal sleep_secs"},
		"signal and workflow":    {wire.Gate("bad", M{"workflow": child}), "signal workflow"},
		"workflow and fan-out":   {wire.Nest("bad", child, wire.Over("list")), "fan_out"},
		"signal and fan-out":     {wire.Gate("bad", wire.Over("list")), "fan_out"},
		"timeout with no signal": {task(M{"signal_timeout_secs": 1}), "signal_timeout_secs"},
		"blank signal":           {wire.Gate("bad", M{"signal": " "}), "signal"},
		"child with no steps":    {wire.Nest("bad", wire.Define()), "step"},
		"array for a payload":    {task(M{"payload": []int{}}), "payload object"},
		"reserved metadata":      {task(M{"metadata": M{"queueflow": 1}}), "metadata reserved"},
		"unknown failure policy": {task(wire.OnFailure("retry")), "on_failure halt"},
		"unknown success policy": {task(M{"on_success": "halt"}), "on_success continue"},
		"space in a queue":       {task(M{"queue": "a b"}), "queue"},
		"two queues":             {task(M{"config": M{"queue": "another"}}), "queue"},
		"too many retries":       {task(M{"config": M{"max_retries": 1001}}), "max_retries 1000"},

		"fan-out with no path": {fanOut(M{}), "path"},
		"blank fan-out path":   {fanOut(M{"path": " "}), "path"},
		"empty item key":       {fanOut(M{"path": "a", "item_key": ""}), "item_key"},
		"reserved item key":    {fanOut(M{"path": "a", "item_key": "_context"}), "item_key"},

		"empty condition":          {when(`{}`), "when"},
		"path and list":            {when(`{"path":"a","all":[{"path":"a"}]}`), "when"},
		"empty path":               {when(`{"path":""}`), "when path"},
		"empty all":                {when(`{"all":[]}`), "when all"},
		"empty any":                {when(`{"any":[]}`), "when any"},
		"op with no path":          {when(`{"not":{"path":"a"},"op":"exists"}`), "when op"},
		"value with no path":       {when(`{"not":{"path":"a"},"value":1}`), "when value"},
		"unknown op":               {when(`{"path":"a","op":"like","value":1}`), "when op"},
		"exists with a value":      {when(`{"path":"a","op":"exists","value":1}`), "when value"},
		"comparison with no value": {when(`{"path":"a","op":"gt"}`), "when value"},
		"comparison with null":     {when(`{"path":"a","op":"eq","value":null}`), "when value"},
		"in with no array":         {when(`{"path":"a","op":"in","value":"abc"}`), "when array"},
		"fault deep inside":        {when(`{"any":[{"path":"a"},{"not":{}}]}`), "when"},
	} {
		t.Run(name, func(t *testing.T) {
			mentions := append(strings.Fields(test.mentions), "step 'bad'")
			q.Tenant.CreateWorkflow(wire.Define(q.Step("good"), test.step)).Refused(t, http.StatusBadRequest, mentions...)
		})
	}
	requireNothingStored(t, q.Tenant)
}

func TestUnreadableStepIsRefusedByPosition(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for mentions, fields := range map[string]M{
		"steps[1].dependson depends_on":         {"dependson": []string{}},
		"steps[1].config.max_retry max_retries": {"config": M{"max_retry": 1}},
		"steps[1].fan_out.max_item max_items":   {"fan_out": M{"path": "a", "max_item": 1}},
		"steps[1].when.valeu value":             {"when": M{"path": "a", "valeu": 1}},
		"steps[1].depends_on array":             {"depends_on": "good"},
		"steps[1].sleep_secs integer":           {"task_name": nil, "sleep_secs": 1.5},
	} {
		q.Tenant.CreateWorkflow(wire.Define(q.Step("good"), q.Step("bad", fields))).Refused(t, http.StatusBadRequest, strings.Fields(mentions)...)
	}
	requireNothingStored(t, q.Tenant)
}
