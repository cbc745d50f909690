package queueflow_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

// TestExamples does what an Output comment would, but with a server to talk to.
// It also shows that a client takes its address and tokens from the environment.
func TestExamples(t *testing.T) {
	f := setupSerial(t, "--demo")
	t.Setenv("QUEUEFLOW_SERVER_URL", f.server.URL+"/")
	t.Setenv("QUEUEFLOW_TOKEN", harness.AcmeToken)
	t.Setenv("QUEUEFLOW_WORKER_TOKEN", harness.WorkerToken)

	examples := []struct {
		run    func()
		output string
	}{
		{Example, "completed\n"},
		{ExampleJobs_Enqueue, "true <nil>\n"},
		{ExampleJobs_List, "resize\ncrop\n"},
		{ExampleAPIError, "true\n404 job not found: no-such-id\n"},
		{ExampleHandle, "{\"value\":42}\n"},
		{ExampleQueues_SetSettings, "false <nil>\ntrue <nil>\nrefresh pending\n"},
		{ExampleProgress, "{\"done\":2} <nil>\n"},
		{ExampleWorkflows_Create, "completed\n"},
		{ExampleFanOutResults, "[2 3]\n"},
	}
	wantEqual(t, "examples run", len(examples), strings.Count(exampleCode(t), "\nfunc Example"))
	for _, example := range examples {
		wantEqual(t, "output", stdoutOf(f, example.run), example.output)
	}
}

func stdoutOf(f *fixture, run func()) string {
	file, err := os.Create(filepath.Join(f.t.TempDir(), "stdout"))
	f.ok(err)
	defer file.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = file
	run()
	return readFile(f.t, file.Name())
}

func TestDocsShowOnlyCodeThatRuns(t *testing.T) {
	t.Parallel()
	indentation := regexp.MustCompile(`(?m)^\s+`)
	tested := indentation.ReplaceAllString(exampleCode(t)+readFile(t, "examples/worker/main.go"), "")

	// No other test reads the SDK's own page, so all of its blocks count.
	for page, language := range map[string]string{"go-sdk.md": `\w*`, "workflows.md": "go"} {
		blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/"+page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no code blocks", page)
		}
		for _, block := range blocks {
			if !strings.Contains(tested, indentation.ReplaceAllString(block[1], "")) {
				t.Errorf("this block of %s is not an excerpt of an example:\n%s", page, block[1])
			}
		}
	}
}

func exampleCode(t *testing.T) string {
	t.Helper()
	return readFile(t, "example_test.go") + readFile(t, "example_workflow_test.go")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
