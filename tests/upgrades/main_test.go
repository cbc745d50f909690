// Package upgrades changes what lies under a running installation: its schema, its binaries and its database server.
package upgrades

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type M = wire.M

func queueAt(url, name string) wire.Queue {
	client := wire.Client{URL: url}
	return wire.Queue{Name: name, Tenant: client.As(harness.AcmeToken), Worker: client.As(harness.WorkerToken)}
}

// buildNextRelease compiles the server as if migrations/ had one more folder.
func buildNextRelease(t *testing.T) string {
	t.Helper()
	here, err := os.Getwd()
	require.NoError(t, err)
	script := filepath.Join(here, "testdata/next_version.sql")
	require.FileExists(t, script) // and go test now knows that the result depends on it
	overlay, err := json.Marshal(M{"Replace": M{filepath.Join(here, "../../migrations/999_next/change.sql"): script}})
	require.NoError(t, err)

	dir := t.TempDir()
	binary, overlayPath := filepath.Join(dir, "next"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))
	flags := []string{"-overlay=" + overlayPath, "-race=" + strconv.FormatBool(harness.HasRaceDetector())}
	require.NoError(t, harness.Compile(t.Context(), harness.Module+"/local", binary, nil, flags...))
	return binary
}
