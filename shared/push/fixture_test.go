package push_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

const (
	secret = "whsec_YS1rZXktdGhhdC1vbmx5LXRoZXNlLXRlc3RzLXVzZSE="
	// hidden stands for a secret in a URL.
	hidden = "hunter2"
	// patience bounds every test. Only a hung one should reach it.
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// receive starts an endpoint, which fails the test if a request is not properly signed.
func receive(t *testing.T, handle http.HandlerFunc) (url string) {
	verifier, err := webhooks.NewWebhook(secret)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.NoError(t, verifier.Verify(body, r.Header))
		r.Body = io.NopCloser(bytes.NewReader(body))
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// answer is a handler with a fixed reply. Headers are given as name, value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the daemon hangs up on a long one
	}
}

// fixture is a real server and a tenant's client.
type fixture struct {
	*queueflow.Client
	ctx      context.Context
	server   *harness.Server
	database string
}

func start(t *testing.T, flags ...string) *fixture {
	f := &fixture{database: testdb.New(t)}
	f.server = harness.Start(t, f.database, append(flags, "--push-secret", secret, "--log-level=debug")...)
	var err error
	f.Client, err = queueflow.New(queueflow.Options{URL: f.server.URL, Token: harness.AcmeToken})
	require.NoError(t, err)
	t.Cleanup(f.Close)
	var cancel context.CancelFunc
	f.ctx, cancel = context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return f
}

// enqueue creates a job that has one prompt retry.
func (f *fixture) enqueue(t *testing.T, spec queueflow.JobSpec) (id string) {
	spec.Task, spec.MaxRetries, spec.RetryDelay = "work", new(1), new(time.Duration(0))
	id, err := f.Jobs.Enqueue(f.ctx, spec)
	require.NoError(t, err)
	return id
}

// finished waits for a job's end, and returns it with the outcomes of its attempts.
func (f *fixture) finished(t *testing.T, id string) (j *queueflow.Job, outcomes []string) {
	j, err := f.Jobs.Wait(f.ctx, id)
	require.NoError(t, err)
	attempts, err := f.Jobs.Attempts(f.ctx, id)
	require.NoError(t, err)
	for _, attempt := range attempts {
		outcomes = append(outcomes, string(attempt.Outcome))
	}
	return j, outcomes
}

func next[T any](ctx context.Context, t *testing.T, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-ctx.Done():
		t.Fatal("no request arrived")
	}
	return value
}
