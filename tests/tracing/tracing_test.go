// Package tracing_test checks what a real server sends to an OpenTelemetry collector, and to workers.
package tracing_test

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const (
	traceID     = "0af7651916cd43dd8448eb211c80319c"
	traceparent = "00-" + traceID + "-b7ad6b7169203331-01"
)

func post(t *testing.T, server *harness.Server, token, trace, path, body string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/api/v1"+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Traceparent", trace)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Less(t, response.StatusCode, 300, string(reply))
	return string(reply)
}

// exported returns the bytes that a collector gets from a server that creates one job and stops.
func exported(t *testing.T, variables ...string) []byte {
	var mu sync.Mutex
	var received bytes.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = received.ReadFrom(r.Body)
	}))
	cmd := harness.Command(harness.Binary(t), testdb.New(t))
	cmd.Env = append(append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL), variables...)
	server := harness.StartCommand(t, cmd)
	post(t, server, harness.AcmeToken, traceparent, "/jobs", `{"task_name":"t","payload":{"card":"private"}}`)
	server.Stop()
	collector.Close()
	return received.Bytes()
}

func TestSpansAreExportedInTheCallersTrace(t *testing.T) {
	t.Parallel()
	spans := string(exported(t))
	rawID, err := hex.DecodeString(traceID)
	require.NoError(t, err)
	require.Contains(t, spans, string(rawID))
	require.Contains(t, spans, "POST /api/v1/jobs")
	require.NotContains(t, spans, "private")
	require.NotContains(t, spans, harness.AcmeToken)
}

func TestExportCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"} {
		require.Empty(t, exported(t, variable), variable)
	}
}

func TestTheProducersTraceReachesTheWorker(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, testdb.New(t))
	leased := func() string {
		return post(t, server, harness.WorkerToken, "", "/queues/default/lease", `{"max_jobs":10}`)
	}
	for path, body := range map[string]string{
		"/jobs": `{"task_name":"t"}`, "/jobs/batch": `{"jobs":[{"task_name":"t"}]}`, "/jobs/each": `{"jobs":[{"task_name":"t"}]}`,
		"/workflows":      `{"name":"w","steps":[{"name":"a","workflow":{"name":"child","steps":[{"name":"b","task_name":"t"}]}}]}`,
		"/workflows/each": `{"workflows":[{"name":"w","steps":[{"name":"a","task_name":"t"}]}]}`,
	} {
		post(t, server, harness.AcmeToken, traceparent, path, body)
		require.Contains(t, leased(), traceparent, path)
		post(t, server, harness.AcmeToken, "not a trace", path, body)
		require.NotContains(t, leased(), "traceparent", path)
	}
	own := strings.Replace(traceparent, "0af7", "1234", 1)
	post(t, server, harness.AcmeToken, traceparent, "/jobs", `{"task_name":"t","traceparent":"`+own+`"}`)
	require.Contains(t, leased(), own)
	post(t, server, harness.AcmeToken, traceparent, "/workflows/each",
		`{"workflows":[{"name":"w","steps":[{"name":"a","task_name":"t"}],"traceparent":"`+own+`"}]}`)
	require.Contains(t, leased(), own)
}
