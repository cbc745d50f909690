//go:build deployment

package lambda

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/lambda/emulator"
	"github.com/queueflow/queueflow/tests/wire"
)

// stack is a deployment. Its functions start no process until they are called.
type stack struct {
	databaseURL        string
	api, lease, events endpoint
}

// endpoint is a function and its URL.
type endpoint struct {
	*emulator.Function
	URL string
}

// deploy migrates a new database and puts the functions before it. There is no daemon yet.
func deploy(t testing.TB, changes ...func(*emulator.Config)) stack {
	t.Helper()
	databaseURL := testdb.New(t)
	answer := newResource(t, databaseURL).send(t, cfn.RequestCreate, "")
	require.Equal(t, cfn.StatusSuccess, answer.Status, answer.Reason)

	publish := func(name string) endpoint {
		config := configOf(t, name, databaseURL)
		for _, change := range changes {
			change(&config)
		}
		function := emulator.NewFunction(t, config)
		return endpoint{function, serve(t, function)}
	}
	return stack{databaseURL, publish("api"), publish("lease"), publish("events")}
}

// serve returns a loopback URL for handler. At the test's end it does not wait
// for requests, since an abandoned invocation may have long to run.
func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL
}

func (s stack) startDaemon(t *testing.T) {
	t.Helper()
	harness.Start(t, s.databaseURL, "--mode=daemon", "--auto-migrate=false", "--max-db-connections=5")
}

// queue returns the test's queue as reached through e.
func (e endpoint) queue() wire.Queue {
	client := wire.Client{URL: e.URL}
	return wire.Queue{Name: "work", Tenant: client.As(harness.AcmeToken), Worker: client.As(harness.WorkerToken)}
}

func connect(t *testing.T, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// await waits until a query returns true, without waking any function.
func (s stack) await(t *testing.T, what, query string) {
	t.Helper()
	conn := connect(t, s.databaseURL)
	wire.Eventually(t, what, func() (done bool) {
		require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&done))
		return done
	})
}

// background runs a worker until stop is called or the test ends. It must stop without error.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, run(ctx)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
