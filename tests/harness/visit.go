package harness

import (
	"io/fs"
	"path/filepath"
	"testing"
)

// Visit keeps go test from reusing a cached pass after a change to files that
// only a child process reads. It tracks the folders that a test itself lists.
func Visit(t testing.TB, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
}
