//go:build sdks

package conformance

import (
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

func init() { languages["python"] = python() }

func python(args ...string) func(*testing.T) program {
	const source = "../../sdk/python/src"
	return func(t *testing.T) program {
		harness.Visit(t, source, "workers/python")
		return program{
			command:   append([]string{"python3", "workers/python/main.py"}, args...),
			variables: []string{"PYTHONPATH=" + source},
		}
	}
}
