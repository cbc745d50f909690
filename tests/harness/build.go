package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

const serverPackage = "github.com/queueflow/queueflow/local"

// Build compiles the server into dir and returns its path. The server gets the
// race detector if the calling program has it.
func Build(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "local")
	build := exec.CommandContext(ctx, "go", "build", fmt.Sprint("-race=", hasRaceDetector()), "-buildvcs=false", "-o", path, serverPackage)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the server: %w\n%s", err, output)
	}
	return path, visitSources(ctx)
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// visitSources keeps go test from reusing a cached pass after the server has
// changed: it tracks the folders that a test reads, but not what a child compiles.
func visitSources(ctx context.Context) error {
	const ownPackages = "{{if and .Module .Module.Main}}{{.Dir}}{{end}}"
	dirs, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", ownPackages, serverPackage).Output()
	if err != nil {
		return fmt.Errorf("listing the server's sources: %w", err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}
