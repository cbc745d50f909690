// Package python runs programs on the Python SDK for the suites that use it. Its
// own tests, behind the build tag sdks, run that SDK's tests against a real
// server. They need on PATH the tools that docs/python-sdk.md lists.
package python

import (
	"context"
	"path/filepath"

	"github.com/queueflow/queueflow/tests/harness"
)

// Command returns the command that runs a script, named from the repository's root, on the SDK's source.
func Command(ctx context.Context, script string, args ...string) ([]string, error) {
	const source = "sdk/python/src"
	root, err := harness.Checkout(ctx, source, filepath.Dir(script))
	command := []string{"env", "PYTHONPATH=" + filepath.Join(root, source), "python3", filepath.Join(root, script)}
	return append(command, args...), err
}
