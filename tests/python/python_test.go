//go:build sdks

package python

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

const sdk = "../../sdk/python"

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func python(dir string, variables []string, args ...string) *exec.Cmd {
	cmd := harness.BareCommand("python3", args...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, variables...)
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reaching(server *harness.Server) []string {
	return []string{"QUEUEFLOW_SERVER_URL=" + server.URL, "QUEUEFLOW_WORKER_TOKEN=" + harness.WorkerToken}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	_, err := harness.Checkout(t.Context(), "sdk/python", "docs")
	must(t, err)
	address, err := harness.FreeAddress()
	must(t, err)
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("secret", 5)))
	server := harness.Start(t, testdb.New(t), "--demo", "--janitor-interval-secs=0.2",
		"--push=pushed=http://"+address, "--push-secret="+secret)

	variables := append(reaching(server),
		"QUEUEFLOW_JWT_SECRET="+harness.JWTSecret, "QUEUEFLOW_PUSH_SECRET="+secret, "PUSH_ADDRESS="+address)
	run(t, python(sdk, variables, "-m", "pytest", "--quiet", "-p", "no:cacheprovider"))
}

func TestWheelRunsAJobOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	elsewhere := t.TempDir()
	run(t, python(sdk, nil, "-m", "build", "--no-isolation", "--outdir", elsewhere))
	run(t, python(elsewhere, nil, "-m", "pip", "install", "--no-index", "--no-deps", "--find-links=.", "--target=.", "queueflow"))
	_, err := os.Stat(filepath.Join(elsewhere, "queueflow", "py.typed"))
	must(t, err)
	must(t, os.CopyFS(elsewhere, os.DirFS(sdk+"/examples")))

	server := harness.Start(t, testdb.New(t))
	worker, err := harness.Spawn(python(elsewhere, reaching(server), "worker.py"))
	must(t, err)
	defer func() {
		if err := worker.Terminate(); err != nil || t.Failed() {
			t.Errorf("the worker ended with %v:\n%s", err, worker.Logs())
		}
	}()

	queue := wire.Queue{Name: "default", Tenant: wire.Client{URL: server.URL, Token: harness.AcmeToken}}
	for task, result := range map[string]wire.Object{"greet": `{"greeting":"Hello, wheel!"}`, "flaky": `{}`, "charge": `{"charged":5}`} {
		id := queue.Enqueue(t, wire.M{"task_name": task, "payload": wire.M{"name": "wheel", "cents": 5}}, wire.RetryAtOnce)
		if got := queue.Await(t, id, wire.Completed).Result; got != result {
			t.Errorf("%s returned %s, want %s", task, got, result)
		}
	}
}
