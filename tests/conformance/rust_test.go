//go:build sdks

package conformance

import (
	"testing"

	"github.com/queueflow/queueflow/tests/rust"
)

// The program lives with the SDK, where it is built and linted with it.
func init() {
	languages["rust"] = func(t *testing.T) program {
		command, err := rust.Example(t.Context(), "conformance")
		if err != nil {
			t.Fatal(err)
		}
		return program{command: command}
	}
}
