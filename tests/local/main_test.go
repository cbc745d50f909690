// Package local_test runs the local binary as a newcomer would: with no database
// and no credentials.
package local_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// project is a folder in which someone runs the server.
type project struct {
	t       *testing.T
	dir     string
	dataDir string
}

func newProject(t *testing.T) project {
	dir := filepath.Join(t.TempDir(), "Ada's project") // Awkward for a shell.
	check(t, os.Mkdir(dir, 0o700))
	return project{t: t, dir: dir, dataDir: filepath.Join(dir, ".queueflow")}
}

func (p project) command(flags ...string) *exec.Cmd {
	cmd := harness.BareCommand(harness.Binary(p.t), flags...)
	cmd.Dir = p.dir
	return cmd
}

func (p project) start(flags ...string) *harness.Server {
	p.t.Helper()
	return harness.StartCommand(p.t, p.command(flags...))
}

// wantRefusal checks that the server exits with an error that says all of mentions.
func (p project) wantRefusal(flags []string, mentions ...string) {
	p.t.Helper()
	server, err := harness.Launch(p.command(flags...))
	if err == nil {
		check(p.t, server.Terminate())
		p.t.Fatalf("the server started with %q", flags)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() || strings.Contains(err.Error(), "goroutine ") {
		p.t.Fatalf("the server crashed rather than refuse: %v", err)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			p.t.Errorf("the refusal does not mention %q: %v", text, err)
		}
	}
}

func (p project) credentialsPath() string { return filepath.Join(p.dataDir, "credentials.env") }

// credential reads a variable the way a user does, by sourcing the file.
func (p project) credential(name string) string {
	p.t.Helper()
	return strings.TrimSpace(p.shell(`. "$1" && printenv "$2"`, p.credentialsPath(), name))
}

func (p project) shell(script string, args ...string) string {
	p.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, []string{"PATH=" + os.Getenv("PATH")}, &stderr
	output, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, output, &stderr)
	}
	return string(output)
}

// client knows only what the credentials file says.
func (p project) client() *queueflow.Client {
	p.t.Helper()
	client, err := queueflow.New(queueflow.Options{
		URL:         p.credential("QUEUEFLOW_SERVER_URL"),
		Token:       p.credential("QUEUEFLOW_TOKEN"),
		WorkerToken: p.credential("QUEUEFLOW_WORKER_TOKEN"),
	})
	check(p.t, err)
	p.t.Cleanup(client.Close)
	return client
}

func (p project) enqueue() (id string) {
	p.t.Helper()
	id, err := p.client().Jobs.Enqueue(p.t.Context(), queueflow.JobSpec{Task: "echo"})
	check(p.t, err)
	return id
}

// wantClaimable checks that a worker would be given this job next.
func (p project) wantClaimable(id string) {
	p.t.Helper()
	leases, err := p.client().Leases.Acquire(p.t.Context(), "default", queueflow.LeaseOptions{})
	check(p.t, err)
	if len(leases) != 1 || leases[0].Job.ID != id {
		p.t.Errorf("claimed %v, want job %s", leases, id)
	}
}

// pidFilePath names the file that PostgreSQL removes on a clean exit.
func (p project) pidFilePath() string {
	return filepath.Join(p.dataDir, "postgres", "data", "postmaster.pid")
}

// postmasterPID identifies the running PostgreSQL.
func (p project) postmasterPID() int {
	p.t.Helper()
	content, err := os.ReadFile(p.pidFilePath())
	check(p.t, err)
	firstLine, _, _ := strings.Cut(string(content), "\n")
	pid, err := strconv.Atoi(firstLine)
	check(p.t, err)
	return pid
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
