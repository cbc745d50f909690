//go:build sdks

package bullmq

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/typescript"
)

// scratch holds the tarball and the applications, outside the checkout.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "queueflow-bullmq"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := harness.Main(m)
	os.RemoveAll(scratch)
	os.Exit(status)
}

// An app returns the folder of an application that has the packed SDK.
type app func() (string, error)

var (
	bullmq5  = install("v5", "bullmq@5.81.6")
	bullmq6  = install("v6", "bullmq@6.9.0", "ioredis@6.2.0")
	noBullMQ = install("none")
)

var tarball = sync.OnceValues(func() (string, error) {
	sdk, err := typescript.Build(context.Background())
	if err != nil {
		return "", err
	}
	// Its prepack script would rebuild the dist folder that other suites are using.
	name, err := npm(sdk, "pack", "--pack-destination", scratch)
	return filepath.Join(scratch, name), err
})

func install(name string, packages ...string) app {
	return sync.OnceValues(func() (string, error) {
		sdk, err := tarball()
		if err != nil {
			return "", err
		}
		dir := filepath.Join(scratch, name)
		_, err = npm(scratch, append([]string{"install", "--prefix", dir, "--prefer-offline", "--omit=optional", sdk}, packages...)...)
		return dir, err
	})
}

func npm(dir string, args ...string) (string, error) {
	var logs strings.Builder
	cmd := exec.CommandContext(context.Background(), "npm", append(args, "--ignore-scripts", "--no-audit", "--no-fund")...)
	cmd.Dir, cmd.Stderr = dir, &logs
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &logs)
	}
	return strings.TrimSpace(string(output)), nil
}

func (a app) dir(t testing.TB) string {
	dir, err := a()
	require.NoError(t, err)
	return dir
}

// inBothVersions runs a test beside each major version of BullMQ.
func inBothVersions(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for name, app := range map[string]app{"5": bullmq5, "6": bullmq6} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, setup(t, app))
		})
	}
}
