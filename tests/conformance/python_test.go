//go:build sdks

package conformance

import (
	"testing"

	"github.com/queueflow/queueflow/tests/python"
)

func init() { languages["python"] = pythonWorker() }

func pythonWorker(args ...string) func(*testing.T) program {
	return func(t *testing.T) program {
		command, err := python.Command(t.Context(), "tests/conformance/workers/python/main.py", args...)
		if err != nil {
			t.Fatal(err)
		}
		return program{command: command}
	}
}
