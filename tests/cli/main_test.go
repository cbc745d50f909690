// Package cli_test runs the queueflow command as a user would, against real servers.
package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

// patience bounds every wait. Only a hung test should reach it.
const patience = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // many of these tests mostly wait
	dir, err := os.MkdirTemp("", "queueflow-cli-")
	if err == nil {
		binary, err = harness.BuildCommand(context.Background(), dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cli:", err)
		os.Exit(1)
	}
	code := testdb.Main(m)
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// shell is a folder and some variables in which to run the command.
type shell struct {
	t      *testing.T
	binary string
	dir    string
	env    []string
	stdin  string
}

func newShell(t *testing.T) shell {
	t.Parallel()
	return shell{t: t, binary: binary, dir: t.TempDir(), env: []string{"no_proxy=*"}}
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) in(dir string) shell {
	require.NoError(s.t, os.MkdirAll(dir, 0o700))
	s.dir = dir
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := harness.BareCommand(s.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.dir, append(cmd.Env, s.env...), strings.NewReader(s.stdin)
	return cmd
}

// run returns the exit status and both outputs.
func (s shell) run(args ...string) (status int, stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	require.NoError(s.t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the status says it all
	return cmd.ProcessState.ExitCode(), strings.TrimSpace(out.String()), errs.String()
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	status, stdout, stderr := s.run(args...)
	require.Zero(s.t, status, "queueflow %q: %s", args, stderr)
	return stdout
}

// fails checks the exit status and a part of the message, and returns the message.
func (s shell) fails(status int, complaint string, args ...string) string {
	s.t.Helper()
	got, _, stderr := s.run(args...)
	require.Equal(s.t, status, got, "queueflow %q: %s", args, stderr)
	require.Contains(s.t, stderr, complaint)
	return stderr
}

func (s shell) prints(want string, args ...string) {
	s.t.Helper()
	require.JSONEq(s.t, want, s.ok(args...))
}

func read[T any](s shell, args ...string) (value T) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.ok(args...)), &value))
	return value
}

// spawn runs a command until the test ends.
func (s shell) spawn(args ...string) *harness.Process {
	s.t.Helper()
	process, err := harness.Spawn(s.command(args...))
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		process.Kill()
		require.NoError(s.t, process.Fault())
	})
	return process
}

func (s shell) write(name, content string) string {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return name
}

func (s shell) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "still waiting until %s", what)
	}
}

// fixture is a shell in the folder of a server that made its own credentials, and a client with
// which to check what commands did.
type fixture struct {
	shell
	ctx         context.Context
	api         *queueflow.Client
	server      *harness.Server
	credentials config.Credentials
	database    string
}

func setup(t *testing.T, flags ...string) *fixture {
	s, database := newShell(t), testdb.New(t)
	f := serveIn(s, append(flags, "--database-url", database)...)
	f.database = database
	return f
}

func serveIn(s shell, flags ...string) *fixture {
	f := &fixture{shell: s, server: harness.StartCommand(s.t, s.command(append([]string{"serve"}, flags...)...))}
	var stop context.CancelFunc
	f.ctx, stop = context.WithTimeout(s.t.Context(), 3*patience)
	s.t.Cleanup(stop)
	var err error
	f.credentials, err = config.ReadCredentials(filepath.Join(s.dir, ".queueflow", config.CredentialsFile))
	require.NoError(s.t, err)
	f.api, err = queueflow.New(queueflow.Options{URL: f.server.URL, Token: f.credentials.Token, WorkerToken: f.credentials.WorkerToken})
	require.NoError(s.t, err)
	s.t.Cleanup(f.api.Close)
	return f
}

func (f *fixture) enqueue(spec queueflow.JobSpec) string {
	id, err := f.api.Jobs.Enqueue(f.ctx, spec)
	require.NoError(f.t, err)
	return id
}

func (f *fixture) await(id string) *queueflow.Job {
	job, err := f.api.Jobs.Wait(f.ctx, id)
	require.NoError(f.t, err)
	return job
}

// jobs returns every job, oldest first.
func (f *fixture) jobs() (all []*queueflow.Job) {
	for job, err := range f.api.Jobs.List(f.ctx, queueflow.JobFilter{}, queueflow.OldestFirst) {
		require.NoError(f.t, err)
		all = append(all, job)
	}
	return all
}

// work runs a shell script for each job of the default queue.
func (f *fixture) work(script string, flags ...string) *harness.Process {
	return f.spawn(append(append([]string{"work", "default"}, flags...), "--", "sh", "-c", script)...)
}
