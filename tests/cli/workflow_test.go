package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const approval = `
name: approval
steps:
  - {name: ask, signal: approved}
  - name: ship
    task_name: ship
    depends_on: [ask]
    config: {max_retries: 0}
`

func TestAWorkflowIsSignalledRetriedAndDeleted(t *testing.T) {
	f := setup(t)
	f.work(`test -e fixed`)
	id := f.piping(approval).ok("workflow", "create", "--file", "-", "--idempotency-key", "once")
	require.Equal(t, id, f.piping(approval).ok("workflow", "create", "--file", "-", "--idempotency-key", "once"))
	require.Regexp(t, `(?s)^(graph|flowchart) .*-->`, f.ok("workflow", "diagram", id))

	f.ok("workflow", "signal", id, "approved", "--payload", `{"by": "ops"}`)
	f.fails(7, "ended as failed", "workflow", "watch", id)
	require.Regexp(t, `(?m)^ship +failed .*exit status 1`, f.ok("workflow", "steps", id, "-o", "table"))
	f.write("fixed", "")
	f.ok("workflow", "retry", id)
	require.JSONEq(t, `{"ask": {"by": "ops"}, "ship": {}}`, string(read[queueflow.Workflow](f.shell, "workflow", "wait", id).Context))
	require.Regexp(t, `(?s)ship +completed.*The workflow has completed`, f.ok("workflow", "watch", id, "-o", "table"))

	other := f.piping(approval).ok("workflow", "create", "--file", "-")
	f.ok("workflow", "cancel", other)
	require.Regexp(t, `(?s)^\{"workflows": \[\n  \{"id":"`+other+`.*"total": 1`, f.ok("workflow", "list", "--status", "cancelled", "--include-total"))
	f.ok("workflow", "delete", id)
	f.fails(4, "not found", "workflow", "get", id)
}

func TestWorkflowFilesMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	f := setup(t)
	const (
		context = `{"day":"2030-01-31","no":"no","1":"é","same":{"n":1},"more":{"n":1,"m":2}}`
		asYAML  = "---\n# a comment\nname: w\ncontext:\n  day: 2030-01-31\n  no: no\n  1: é\n  same: &a {n: 1}\n  more: {<<: *a, m: 2}\n" +
			"steps:\n  - {name: s, signal: s}\n---\n"
		asJSON = "\n{\n\t\"name\": \"w\", \"context\": " + context + ",\n\t\"steps\": [{\"name\": \"s\", \"signal\": \"s\"}]\n}\n"
	)
	for _, text := range []string{asYAML, asJSON} {
		for form, saved := range asPeopleSave(text) {
			workflow, err := f.api.Workflows.Get(f.ctx, f.ok("workflow", "create", "--file", f.write("flow", saved)))
			require.NoError(t, err)
			require.JSONEq(t, context, string(workflow.Context), form)
		}
	}
}

func TestAFaultInAWorkflowFileNamesItsLine(t *testing.T) {
	f := setup(t)
	const start = "name: w\nsteps:\n  - name: a\n    task_name: t\n"
	for text, complaint := range map[string]string{
		start + "    depend_on: [b]\n":                                "line 5: validation error: steps[0].depend_on is not a known field",
		start + "    config:\n      max_retries: 5000\n":              "line 6: validation error: step 'a': config.max_retries",
		start + "  - {name: b, task_name: t, depends_on: [c]}\n":      "line 5: invalid workflow: step 'b' depends on unknown step",
		start + "    payload: {zip: 01234}\n":                         "line 5: 01234 would not reach JSON unchanged",
		start + "    payload: {id: 123456789012345678901234567890}\n": "line 5: 1234567890",
		start + "    task_name: u\n":                                  `line 5: mapping key "task_name" already defined`,
		start + "    a: b: c\n":                                       "line 5",
		start + "---\n" + start:                                       "line 5: a second YAML document",
		start + "  - name: b\n    workflow:\n      name: w\n      steps:\n        - name: a\n          sleep_secs: 0\n": "line 10: ",

		"{\"name\": \"w\",\n\"steps\": [\n{\"name\": \"a\", \"task\": \"t\"}]}": "line 3: validation error: steps[0].task",
		"{\"name\": \"w\",\n\"steps\": [],\n}":                                  "line 3: not valid JSON",
		"{\n\"name\": \"caf\xe9\"}":                                             "line 2: not valid UTF-8",
		"# nothing\n":                                                           "the file is empty",
		strings.Repeat("#", 9<<20):                                              "over the limit of 8 MiB",
	} {
		f.fails(2, complaint, "workflow", "create", "--file", f.write("flow", text))
	}
	f.fails(2, "line 1: not valid JSON", "workflow", "create", "--file", f.write("flow.json", "// a comment\n{}"))
	f.fails(2, "missing.yaml: no such file", "workflow", "create", "--file", "missing.yaml")
}
