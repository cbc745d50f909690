//go:build sdks

package rust

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

const manifest = `[package]
name = "application"
edition = "2024"

[[bin]]
name = "packaged-worker"
path = "queueflow/examples/worker.rs"

[[bin]]
name = "manual"
path = "manual.rs"

[dependencies]
queueflow = { path = "queueflow", default-features = false }
serde = { version = "1", features = ["derive"] }
serde_json = "1"
signal-hook = "0.3"
`

// TestPackage uses the SDK as an application does: from its crate, outside the checkout.
func TestPackage(t *testing.T) {
	t.Parallel()
	app := t.TempDir()
	unpack(t, filepath.Join(app, "queueflow"))
	for name, text := range map[string]string{"Cargo.toml": manifest, "manual.rs": manual(t)} {
		must(t, os.WriteFile(filepath.Join(app, name), []byte(text), 0o600))
	}
	programs, err := build(t.Context(), "--manifest-path", filepath.Join(app, "Cargo.toml"))
	must(t, err)

	t.Run("manual", func(t *testing.T) { run(t, program(startServer(t, "--demo").URL, programs["manual"])) })

	t.Run("worker", func(t *testing.T) {
		server := startServer(t)
		keepWorking(t, program(server.URL, programs["packaged-worker"]))
		runsJobs(t, server)
	})
}

func unpack(t *testing.T, dir string) {
	packed := t.TempDir()
	cmd, err := cargo(t.Context(), "package", "--allow-dirty", "--no-verify", "--target-dir", packed)
	must(t, err)
	run(t, cmd)
	crates, err := filepath.Glob(filepath.Join(packed, "package", "*.crate"))
	must(t, err)
	must(t, os.Mkdir(dir, 0o700))
	// With the archive's fixed times, cargo would take an earlier build for this one.
	run(t, exec.CommandContext(t.Context(), "tar", "-xzmf", crates[0], "-C", dir, "--strip-components=1"))
}

// manual returns the page's examples, in order, as one program.
func manual(t *testing.T) string {
	blocks := regexp.MustCompile("(?s)```rust\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/rust-sdk.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	source := "#![deny(warnings)]\nfn main() -> Result<(), Box<dyn std::error::Error>> {\n"
	for _, block := range blocks {
		source += block[1]
	}
	return source + "Ok(())\n}\n"
}

// runsJobs checks that the example worker is serving the default queue.
func runsJobs(t *testing.T, server *harness.Server) {
	queue := wire.Queue{Name: "default", Tenant: wire.Client{URL: server.URL, Token: harness.AcmeToken}}
	for task, result := range map[string]wire.Object{"greet": `{"greeting":"Hello, crate!"}`, "flaky": `{}`, "charge": `{"charged":5}`} {
		id := queue.Enqueue(t, wire.M{"task_name": task, "payload": wire.M{"name": "crate", "cents": 5}}, wire.RetryAtOnce)
		if got := queue.Await(t, id, wire.Completed).Result; got != result {
			t.Errorf("%s returned %s, want %s", task, got, result)
		}
	}
}
