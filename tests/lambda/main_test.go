//go:build deployment

package lambda

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/lambda/emulator"
	"github.com/queueflow/queueflow/tests/wire"
)

type (
	M      = wire.M
	Config = wire.Config
)

// programs builds everything on first use, and returns the paths by name.
var programs func() (map[string]string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "queueflow-lambda-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "lambda:", err)
		os.Exit(1)
	}
	programs = sync.OnceValues(func() (map[string]string, error) { return build(context.Background(), dir) })
	wire.Overlap(4)
	code := harness.Main(m)
	os.RemoveAll(dir)
	os.Exit(code)
}

func build(ctx context.Context, dir string) (paths map[string]string, err error) {
	paths = map[string]string{}
	for _, name := range []string{"api", "lease", "events", "migrate"} {
		if paths[name], err = emulator.BuildBootstrap(ctx, dir, name); err != nil {
			return nil, err
		}
	}
	paths["emulator"], err = emulator.Build(ctx, dir)
	return paths, err
}

// configOf describes the named function, with a timeout that leaves room for its longest wait.
func configOf(t testing.TB, name, databaseURL string) emulator.Config {
	t.Helper()
	paths, err := programs()
	require.NoError(t, err)
	return emulator.Config{
		Emulator: paths["emulator"], Bootstrap: paths[name], DatabaseURL: databaseURL,
		TimeoutSecs: 30, Concurrency: 32, Streams: name == "events",
	}
}
