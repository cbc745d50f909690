// Package rust builds programs on the Rust SDK for the suites that use it. Its
// own tests, behind the build tag sdks, run that SDK's tests against a real
// server. They need the tools that docs/rust-sdk.md lists.
package rust

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/queueflow/queueflow/tests/harness"
)

// cargo prepares a cargo command in the SDK's folder.
func cargo(ctx context.Context, args ...string) (*exec.Cmd, error) {
	root, err := harness.Checkout(ctx, "sdk/rust", "tests/rust")
	cmd := harness.BareCommand(filepath.Join(root, "tests", "rust", "cargo"), args...)
	cmd.Dir = filepath.Join(root, "sdk", "rust")
	return cmd, err
}

// Example builds a program in the SDK's examples folder, and returns the command that runs it.
func Example(ctx context.Context, name string, flags ...string) ([]string, error) {
	programs, err := build(ctx, append(flags, "--example", name)...)
	return []string{programs[name]}, err
}

// build returns the path of each program that it built, by name.
func build(ctx context.Context, flags ...string) (map[string]string, error) {
	cmd, err := cargo(ctx, append([]string{"build", "--message-format=json-render-diagnostics"}, flags...)...)
	if err != nil {
		return nil, err
	}
	var logs bytes.Buffer
	cmd.Stderr = &logs
	messages, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("building with the Rust SDK, which needs the tools in docs/rust-sdk.md: %w\n%s", err, &logs)
	}
	programs := map[string]string{}
	for line := range bytes.Lines(messages) {
		var artifact struct {
			Executable string `json:"executable"`
		}
		if err := json.Unmarshal(line, &artifact); err != nil {
			return nil, err
		}
		if artifact.Executable != "" {
			programs[filepath.Base(artifact.Executable)] = artifact.Executable
		}
	}
	return programs, nil
}
