//go:build sdks

package rust

import (
	"os"
	"os/exec"
	"testing"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestSDK(t *testing.T) {
	t.Parallel()
	cmd, err := cargo(t.Context(), "test", "--test", "sdk", "--", "--test-threads=8")
	must(t, err)
	run(t, reaching(startServer(t, "--demo").URL, cmd))
}

func startServer(t *testing.T, flags ...string) *harness.Server {
	return harness.Start(t, testdb.New(t), append(flags, "--janitor-interval-secs=0.2", "--max-db-connections=10")...)
}

// reaching gives a program a server's URL and tokens.
func reaching(url string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env,
		"QUEUEFLOW_SERVER_URL="+url, "QUEUEFLOW_TOKEN="+harness.AcmeToken, "QUEUEFLOW_WORKER_TOKEN="+harness.WorkerToken)
	return cmd
}

func program(url string, command ...string) *exec.Cmd {
	return reaching(url, harness.BareCommand(command[0], command[1:]...))
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// keepWorking runs a worker until the test ends, when it must drain cleanly.
func keepWorking(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	worker, err := harness.Spawn(cmd)
	must(t, err)
	t.Cleanup(func() {
		if err := worker.Terminate(); err != nil || t.Failed() {
			t.Errorf("%s ended with %v:\n%s", cmd, err, worker.Logs())
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}
