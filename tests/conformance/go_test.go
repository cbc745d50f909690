package conformance

import (
	"path/filepath"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

func init() {
	languages["go"] = func(t *testing.T) program {
		path := filepath.Join(t.TempDir(), "worker")
		if err := harness.Compile(t.Context(), harness.Module+"/tests/conformance/workers/go", path, nil); err != nil {
			t.Fatal(err)
		}
		return program{command: []string{path}}
	}
}
