//go:build sdks

package bullmq

import (
	"context"
	_ "embed"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

const (
	patience = 5 * time.Minute
	password = "s3cret/p@ss"
	// readOnly is the user that the guide recommends.
	readOnly = "on ~* +@read +@connection +@transaction +eval"

	failure, usage, incomplete = 1, 2, 7
)

//go:embed testdata/prelude.mjs
var prelude string

// A fixture is an application with a Redis and a QueueFlow server of its own.
type fixture struct {
	t         testing.TB
	dir       string
	redis     string // host and port
	server    *harness.Server
	variables []string
}

func setup(t testing.TB, app app, serverFlags ...string) *fixture {
	f := &fixture{t: t, dir: app.dir(t), server: harness.Start(t, testdb.New(t), serverFlags...)}
	var err error
	f.redis, err = harness.FreeAddress()
	require.NoError(t, err)
	host, port, _ := net.SplitHostPort(f.redis)
	flags := []string{"--bind", host, "--port", port, "--save", "", "--dir", t.TempDir(), "--user", "reader", ">" + password}
	redis, err := harness.LaunchListener(harness.BareCommand("redis-server", append(flags, strings.Fields(readOnly)...)...), f.redis)
	require.NoError(t, err, "these tests need redis-server")
	t.Cleanup(redis.Kill)

	f.variables = []string{
		"REDIS_URL=redis://" + url.UserPassword("reader", password).String() + "@" + f.redis,
		"REDIS_PORT=" + port,
		"QUEUEFLOW_SERVER_URL=" + f.server.URL,
		"QUEUEFLOW_TOKEN=" + harness.AcmeToken,
		"QUEUEFLOW_WORKER_TOKEN=" + harness.WorkerToken,
		"TZ=UTC",
	}
	return f
}

func (f *fixture) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	f.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = f.dir, append(cmd.Environ(), f.variables...)
	return cmd
}

// run returns all that a program prints, and requires its exit status.
func (f *fixture) run(status int, program string, args ...string) string {
	f.t.Helper()
	cmd := f.command(program, args...)
	output, err := cmd.CombinedOutput()
	require.Equal(f.t, status, cmd.ProcessState.ExitCode(), "%v\n%s", err, output)
	return string(output)
}

func (f *fixture) binary() string {
	return filepath.Join(f.dir, "node_modules", ".bin", "queueflow-from-bullmq")
}

// copy runs the command, as a user whom Redis lets write nothing.
func (f *fixture) copy(status int, args ...string) string {
	f.t.Helper()
	output := f.run(status, f.binary(), args...)
	require.NotContains(f.t, output, "s3cret")
	return output
}

// js runs a script in the application, with what testdata/prelude.mjs defines, and returns what it prints.
func (f *fixture) js(script string) string {
	f.t.Helper()
	return f.run(0, "node", "--input-type=module", "--eval", prelude+script+"\nprocess.stdout.write('', () => process.exit());")
}

// intercept returns a flag that leads the command through a proxy. That calls the hook once the server has
// stored the nth request for jobs, and passes on the status that it returns.
func (f *fixture) intercept(hook func(n int) int) string {
	server, err := url.Parse(f.server.URL)
	require.NoError(f.t, err)
	var requests atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(reply *http.Response) error {
		if strings.HasSuffix(reply.Request.URL.Path, "/jobs/each") {
			reply.StatusCode = hook(int(requests.Add(1)))
		}
		return nil
	}
	listener := httptest.NewServer(proxy)
	f.t.Cleanup(listener.Close)
	return "--server-url=" + listener.URL
}

// lines joins what a program prints.
func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }
