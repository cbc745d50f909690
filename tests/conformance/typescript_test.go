//go:build sdks

package conformance

import (
	"path/filepath"
	"testing"

	"github.com/queueflow/queueflow/tests/typescript"
)

// The program lives with the SDK, where it can import the package by name and is linted with it.
func init() {
	languages["typescript"] = func(t *testing.T) program {
		sdk, err := typescript.Build(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return program{command: []string{"node", filepath.Join(sdk, "test", "conformance", "worker.mjs")}}
	}
}
