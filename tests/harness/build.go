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

// Module starts the import path of each of the project's packages.
const Module = "github.com/queueflow/queueflow"

// Build compiles the server into dir and returns its path. The server gets the
// race detector if the calling program has it.
func Build(ctx context.Context, dir string) (string, error) { return build(ctx, dir, "local") }

// BuildCommand is [Build] for the queueflow command.
func BuildCommand(ctx context.Context, dir string) (string, error) {
	return build(ctx, dir, "cmd/queueflow")
}

func build(ctx context.Context, dir, program string) (string, error) {
	path := filepath.Join(dir, filepath.Base(program))
	return path, Compile(ctx, Module+"/"+program, path, nil, fmt.Sprint("-race=", HasRaceDetector()))
}

// Compile builds any program, with further variables and flags for go build.
func Compile(ctx context.Context, pkg, path string, variables []string, flags ...string) error {
	build := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{pkg})...)
	build.Env = append(os.Environ(), variables...)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return visitSources(ctx, pkg)
}

// HasRaceDetector reports whether this program, and so any server that it builds, has the race detector.
func HasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// visitSources keeps go test from reusing a cached pass after a package has
// changed: it tracks the folders that a test reads, but not what a child compiles.
func visitSources(ctx context.Context, pkg string) error {
	const ownPackages = "{{if and .Module .Module.Main}}{{.Dir}}{{end}}"
	dirs, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", ownPackages, pkg).Output()
	if err != nil {
		return fmt.Errorf("listing the sources of %s: %w", pkg, err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}
