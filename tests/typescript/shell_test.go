//go:build sdks

package typescript

import (
	"testing"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
)

func build(t *testing.T) string {
	t.Helper()
	sdk, err := Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return sdk
}

func credentials(server *harness.Server) []string {
	return []string{
		"QUEUEFLOW_SERVER_URL=" + server.URL,
		"QUEUEFLOW_TOKEN=" + harness.AcmeToken,
		"QUEUEFLOW_WORKER_TOKEN=" + harness.WorkerToken,
		"QUEUEFLOW_JWT_SECRET=" + harness.JWTSecret,
	}
}

// shell runs programs in a folder.
type shell struct {
	dir       string
	variables []string
}

// run returns the standard output of a program, which must end by itself and succeed.
func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := harness.BareCommand(program, args...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, s.variables...)
	process, err := harness.Spawn(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(patience, process.Kill).Stop()
	if err := process.Wait(); err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, process.Stdout(), process.Logs())
	}
	return process.Stdout()
}
