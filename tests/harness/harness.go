// Package harness runs the real local binary as a process, for black-box tests
// and benchmarks.
//
//	func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
//
//	func TestSomething(t *testing.T) {
//		t.Parallel()
//		server := harness.Start(t, testdb.New(t), "--demo")
//		...
//	}
//
// Programs that are not tests use [Build], [Command] and [Launch] instead.
package harness

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/queueflow/queueflow/shared/testdb"
)

// The credentials that a server has unless its flags replace them.
const (
	AcmeToken         = "acme-read-write-token"
	AcmeReadOnlyToken = "acme-read-only-token"
	GlobexToken       = "globex-read-write-token"
	WorkerToken       = "harness-worker-token"
	JWTSecret         = "harness-jwt-secret-of-at-least-32-bytes"
)

// The tenants that those tokens belong to.
const (
	Acme   = "acme"
	Globex = "globex"
)

// binary builds the server on first use. Main sets it.
var binary func() (string, error)

// Main is [testdb.Main] for packages that also start servers.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "queueflow-harness-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) { return Build(context.Background(), dir) })
	return testdb.Main(m)
}

// Binary returns the path of the server, which is built once for all tests.
func Binary(t testing.TB) string {
	t.Helper()
	if binary == nil {
		t.Fatal("harness: the package's TestMain must call harness.Main")
	}
	path, err := binary()
	if err != nil {
		t.Fatalf("harness: %v", err)
	}
	return path
}
