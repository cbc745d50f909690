package queueflow_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestLongPollsAndStreamsGoToTheirOwnURLs(t *testing.T) {
	f := setup(t)
	target, err := url.Parse(f.server.URL)
	require.NoError(t, err)
	var mu sync.Mutex
	var calls []string
	front := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			calls = append(calls, name+" "+path.Base(r.URL.Path))
			mu.Unlock()
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL + "/"
	}
	client, err := queueflow.New(queueflow.Options{
		URL: front("api"), LeaseURL: front("lease"), EventsURL: front("events"), Token: harness.AcmeToken, WorkerToken: harness.WorkerToken,
	})
	require.NoError(t, err)
	defer client.Close()

	id, err := client.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "t"})
	require.NoError(t, err)
	reply, err := client.Leases.Exchange(f.ctx, "default", queueflow.Exchange{MaxJobs: 1, Wait: time.Second})
	require.NoError(t, err)
	require.NoError(t, client.Leases.Complete(f.ctx, reply.Leases[0], nil))
	for _, err := range client.Jobs.Watch(f.ctx, id) {
		require.NoError(t, err)
	}
	mu.Lock()
	defer mu.Unlock()
	require.Equal(t, []string{"api each", "lease exchange", "api complete", "events events"}, calls)
}
