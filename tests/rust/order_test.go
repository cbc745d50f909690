//go:build sdks

package rust

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/python"
	"github.com/queueflow/queueflow/tests/typescript"
)

func TestAWorkflowInFourLanguages(t *testing.T) {
	t.Parallel()
	inGo := filepath.Join(t.TempDir(), "order")
	must(t, harness.Compile(t.Context(), harness.Module+"/sdk/go/examples/order", inGo, nil))
	sdk, err := typescript.Build(t.Context())
	must(t, err)
	inPython, err := python.Command(t.Context(), "sdk/python/examples/order.py")
	must(t, err)
	inRust, err := Example(t.Context(), "order")
	must(t, err)

	server := startServer(t)
	for _, command := range [][]string{{"node", filepath.Join(sdk, "examples", "order.mjs")}, inPython, inRust} {
		keepWorking(t, program(server.URL, command...))
	}
	order, err := harness.Spawn(program(server.URL, inGo))
	must(t, err)
	must(t, order.Wait())
	got := order.Stdout()
	if !strings.HasPrefix(got, "completed") || !strings.Contains(read(t, "../../docs/workflows.md"), "```text\n"+got+"```") {
		t.Errorf("the example printed %q, which is not what the page shows", got)
	}
}
