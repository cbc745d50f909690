package docs_test

import (
	"strings"
	"testing"
)

// checkedElsewhere names, for a page, the language whose blocks another test covers.
var checkedElsewhere = map[string]string{
	"docs/python-sdk.md":     "python", // sdk/python/tests/test_docs.py
	"docs/go-sdk.md":         "go",     // sdk/go/docs_test.go
	"docs/workflows.md":      "go",     // the same
	"docs/rust-sdk.md":       "rust",   // tests/rust
	"docs/typescript-sdk.md": "ts",     // tests/typescript
	"docs/bullmq.md":         "js",     // tests/bullmq
}

func TestExamplesPrintWhatThePagesShow(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			check(t, tryPage(t, read(t, page), checkedElsewhere[page]))
		})
	}
}

func tryPage(t *testing.T, page, elsewhere string) error {
	examples, err := examplesOf(page, elsewhere)
	if err != nil || len(examples) == 0 {
		return err
	}
	return newReader(t).follow(examples)
}

func TestAWrongPageFails(t *testing.T) {
	t.Parallel()
	const ready = "~~~sh\ncurl -s http://127.0.0.1:8000/ready\n~~~\n"
	for name, tc := range map[string]struct{ page, complaint string }{
		"wrong output":     {ready + "~~~json\n{\"status\": \"idle\"}\n~~~", `{"status":"ready"}`},
		"output not shown": {ready, `{"status":"ready"}`},
		"failing command":  {"~~~sh\nfalse\ntrue\n~~~", "exited with an error"},
		"wrong rows":       {"~~~sql\nSELECT 1 AS n\n~~~\n~~~text\nn\n2\n~~~", "the example printed"},
		"failing query":    {"~~~sql\nSELECT colour FROM queueflow.job_status\n~~~", "does not exist"},
		"other language":   {"~~~bash\ntrue\n~~~", "nothing checks"},
		"no language":      {"- item\n  ```\n  true\n  ```", "nothing checks"},
		"stray output":     {ready + "Then:\n~~~json\n{}\n~~~", "nothing checks"},
		"no reason":        {"<!-- not run: -->\n~~~yaml\n~~~", "nothing checks"},
		"distant reason":   {"<!-- not run: why -->\nProse.\n~~~yaml\n~~~", "nothing checks"},
		"open block":       {"~~~sh\ntrue", "never closed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := tryPage(t, tc.page, ""); err == nil || !strings.Contains(err.Error(), tc.complaint) {
				t.Errorf("got %v, want a complaint with %q", err, tc.complaint)
			}
		})
	}
}

func TestOnlyIdsTimesAndElisionsMayDiffer(t *testing.T) {
	t.Parallel()
	const printed = `{"id":"019b0c6e-5a10-7c3e-8f21-4be7d09a61c5","at":"2031-05-06T07:08:09.25Z","n":1}`
	for shown, want := range map[string]bool{
		`{"id": "00000000-0000-0000-0000-000000000000", "at": "2030-01-01T00:00:00Z", "n": 1}`: true,
		`{..., "n": 1}`:      true,
		`{..., "n": 2}`:      false,
		`{"n": 1, ...}`:      false,
		`{"id": "x", ...}`:   false,
		`{..., "n": 1} more`: false,
	} {
		if got := matches(shown, printed); got != want {
			t.Errorf("%s: matches is %v, want %v", shown, got, want)
		}
	}
}
