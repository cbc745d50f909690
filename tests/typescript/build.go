// Package typescript builds the TypeScript SDK for the suites that use it. Its
// own tests, behind the build tag sdks, run that SDK's tests against a real server.
package typescript

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/queueflow/queueflow/tests/harness"
)

// Build brings the SDK's tools and dist folder up to date, and returns its folder.
func Build(ctx context.Context) (string, error) {
	root, err := harness.Checkout(ctx, "sdk/typescript")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "sdk", "typescript")

	// Several suites may get here at once.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, "make", "-C", root, "build-typescript").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the TypeScript SDK, which needs Node and npm: %w\n%s", err, output)
	}
	return dir, nil
}
