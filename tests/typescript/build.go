// Package typescript builds the TypeScript SDK for the suites that use it. Its
// own tests, behind the build tag sdks, run that SDK's tests against a real server.
package typescript

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Build brings the SDK's tools and dist folder up to date, and returns its folder.
func Build(ctx context.Context) (string, error) {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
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
	return dir, visit(dir)
}

// visit keeps go test from reusing a cached pass after the SDK has changed: it
// tracks the folders that a test reads, but not those that a child reads.
func visit(dir string) error {
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		return err
	})
}
