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
	}
	wantEqual(t, "examples run", len(examples), strings.Count(readFile(t, "example_test.go"), "\nfunc Example"))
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
	tested := indentation.ReplaceAllString(readFile(t, "example_test.go")+readFile(t, "examples/worker/main.go"), "")

	blocks := regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/go-sdk.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no code blocks")
	}
	for _, block := range blocks {
		if !strings.Contains(tested, indentation.ReplaceAllString(block[1], "")) {
			t.Errorf("this block is not an excerpt of an example:\n%s", block[1])
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
