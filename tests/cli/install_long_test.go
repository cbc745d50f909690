//go:build long

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// Both installs are of the last commit, and the clone is gone before the binary runs.
func TestAnInstalledBinaryWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	for name, install := range map[string]string{
		"go install": `GOBIN="$BIN" go install ./cmd/queueflow`,
		"make dist":  `make dist PLATFORMS=$HOST; cd bin/dist; sha256sum -c SHA256SUMS; tar -xzf queueflow-$HOST.tar.gz -C "$BIN"`,
	} {
		t.Run(name, func(t *testing.T) {
			s, bin, clone := newShell(t), t.TempDir(), filepath.Join(t.TempDir(), "clone")
			script := exec.Command("sh", "-ec", `git clone -q "$1" "$2"; cd "$2"; `+install, "sh", checkout, clone)
			script.Env = append(os.Environ(), "BIN="+bin, "HOST="+runtime.GOOS+"-"+runtime.GOARCH)
			log, err := script.CombinedOutput()
			require.NoError(t, err, "%s", log)
			require.NoError(t, os.RemoveAll(clone))

			s.binary = filepath.Join(bin, "queueflow")
			f := serveIn(s)
			f.work("cat")
			require.JSONEq(t, `{"n": 1}`, string(read[queueflow.Job](s, "job", "create", "--task", "t", "--payload", `{"n": 1}`, "--wait").Result))

			s.ok("cron", "create", "--name", "tick", "--schedule", "@every 1s", "--timezone", "Europe/Paris", "--task", "tick")
			s.eventually("a scheduled job has run", func() bool {
				return len(read[jobPage](s, "job", "list", "--task", "tick", "--status", "completed").Jobs) > 0
			})

			const pair = "name: pair\nsteps:\n  - {name: a, task_name: t}\n  - {name: b, task_name: t, depends_on: [a]}\n"
			workflow := read[queueflow.Workflow](s, "workflow", "create", "--file", s.write("pair.yaml", pair), "--wait")
			require.Equal(t, queueflow.WorkflowCompleted, workflow.Status)
		})
	}
}
