//go:build sdks

package typescript

import (
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

// TestPackage uses the SDK as an application does: from its tarball, outside the checkout.
func TestPackage(t *testing.T) {
	t.Parallel()
	sdk := build(t)
	server := harness.Start(t, testdb.New(t), "--demo")
	app := shell{dir: t.TempDir(), variables: credentials(server)}
	must(t, os.CopyFS(app.dir, os.DirFS(filepath.Join(sdk, "test", "consumer"))))
	write(t, app, "package.json", "{}")
	app.run(t, "npm", "install", "--offline", "--no-audit", "--no-fund", pack(t, sdk))

	compile := func(t *testing.T, args ...string) {
		t.Helper()
		flags := []string{"--strict", "--target", "es2022", "--module", "node16", "--skipDefaultLibCheck"}
		app.run(t, filepath.Join(sdk, "node_modules", ".bin", "tsc"), append(flags, args...)...)
	}

	for name, tc := range map[string]struct {
		app  shell
		main string
	}{
		"esm":      {app, "main.mjs"},
		"commonjs": {app, "main.cjs"},
		"https":    {overTLS(t, app, server), "main.mjs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, want := tc.app.run(t, "node", tc.main, name), "done with 0 handles open\n"; got != want {
				t.Errorf("printed %q, want %q", got, want)
			}
		})
	}

	t.Run("types", func(t *testing.T) {
		t.Parallel()
		write(t, app, "types.cts", read(t, app.dir, "types.mts"))
		compile(t, "--noEmit", "--exactOptionalPropertyTypes", "types.mts", "types.cts")
	})

	t.Run("manual", func(t *testing.T) {
		t.Parallel()
		program, want := examplesOf(read(t, sdk, "../../docs/typescript-sdk.md"))
		write(t, app, "manual.mts", program)
		compile(t, "--skipLibCheck", "--lib", "es2023", "--types", "node", "--typeRoots", filepath.Join(sdk, "node_modules", "@types"), "manual.mts")
		if got := app.run(t, "node", "manual.mjs"); want == "" || got != want {
			t.Errorf("the examples printed:\n%s\nbut the page shows:\n%s", got, want)
		}
	})
}

// overTLS returns a shell whose programs reach the server through a TLS proxy.
func overTLS(t *testing.T, app shell, server *harness.Server) shell {
	target, err := url.Parse(server.URL)
	must(t, err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	t.Cleanup(proxy.Close)
	write(t, app, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	app.variables = slices.Concat(app.variables, []string{"QUEUEFLOW_SERVER_URL=" + proxy.URL, "NODE_EXTRA_CA_CERTS=ca.pem"})
	return app
}

// pack returns the tarball of a copy of the SDK, since packing rebuilds the dist folder that other suites are using.
func pack(t *testing.T, sdk string) string {
	clone := shell{dir: t.TempDir()}
	entries, err := os.ReadDir(sdk)
	must(t, err)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "node_modules":
			must(t, os.Symlink(filepath.Join(sdk, name), filepath.Join(clone.dir, name)))
		case name == "src":
			must(t, os.CopyFS(filepath.Join(clone.dir, name), os.DirFS(filepath.Join(sdk, name))))
		case !entry.IsDir():
			write(t, clone, name, read(t, sdk, name))
		}
	}
	return filepath.Join(clone.dir, strings.TrimSpace(clone.run(t, "npm", "pack", "--silent")))
}

var (
	example = regexp.MustCompile("(?ms)^```ts\n(.*?)^```$")
	shown   = regexp.MustCompile(`(?m)console\.log\(.*\); // (.*\n)`)
)

// examplesOf joins a page's examples into one program. A comment after console.log is what that call prints.
func examplesOf(page string) (program, output string) {
	for _, match := range example.FindAllStringSubmatch(page, -1) {
		program += match[1]
	}
	for _, match := range shown.FindAllStringSubmatch(program, -1) {
		output += match[1]
	}
	return program, output
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return string(text)
}

func write(t *testing.T, s shell, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
