// Package docs_test checks the README and every page under docs/ against a real
// server. docs/development.md gives the convention that pages follow.
package docs_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

const root = "../.."

// exampleWorker builds the README's worker on first use.
var exampleWorker func() (string, error)

// command builds queueflow on first use.
var command func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "queueflow-docs-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "docs:", err)
		os.Exit(1)
	}
	exampleWorker = sync.OnceValues(func() (string, error) {
		path := filepath.Join(dir, "worker")
		build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", path, root+"/sdk/go/examples/worker")
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building the example worker: %w\n%s", err, output)
		}
		return path, nil
	})
	command = sync.OnceValues(func() (string, error) { return harness.BuildCommand(context.Background(), dir) })
	code := harness.Main(m)
	_ = os.RemoveAll(dir) // a leftover temporary folder is no reason to fail
	os.Exit(code)
}

// pages lists the manual's files, as paths from the root.
func pages(t *testing.T) []string {
	t.Helper()
	found := []string{"README.md"}
	check(t, fs.WalkDir(os.DirFS(root), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func read(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, page))
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
