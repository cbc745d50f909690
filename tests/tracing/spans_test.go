package tracing_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// collect returns the spans that a server has exported by the time it has served requests and stopped.
func collect(t *testing.T, requests func(wire.Client)) (spans []*otlp.Span) {
	exports := make(chan []byte, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		exports <- body
	}))
	defer collector.Close()
	cmd := harness.Command(harness.Binary(t), testdb.New(t))
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+collector.URL)
	server := harness.StartCommand(t, cmd)
	requests(wire.Client{URL: server.URL})
	server.Stop()

	for range len(exports) {
		var data otlp.TracesData
		require.NoError(t, proto.Unmarshal(<-exports, &data))
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				spans = append(spans, scope.Spans...)
			}
		}
	}
	return spans
}

func TestASpanHasItsRouteStatusAndQueue(t *testing.T) {
	t.Parallel()
	spans := collect(t, func(client wire.Client) {
		client = client.With("Traceparent", traceparent)
		q := wire.Queue{Name: "mail", Tenant: client.As(harness.AcmeToken), Worker: client.As(harness.WorkerToken)}
		q.Start(t)
		q.Fill(t, 2)
		q.Tenant.CreateEach(q.Job(), q.Job(wire.Config{"queue": "other"})).OK(t)
		q.Tenant.Job("unknown").Refused(t, http.StatusNotFound)
		client.Stats().Refused(t, http.StatusUnauthorized)
	})

	var got []string
	for _, span := range spans {
		require.Equal(t, otlp.Span_SPAN_KIND_SERVER, span.Kind)
		require.Equal(t, traceparent, "00-"+hex.EncodeToString(span.TraceId)+"-"+hex.EncodeToString(span.ParentSpanId)+"-01")
		var status int64
		var queue string
		for _, attribute := range span.Attributes {
			switch attribute.Key {
			case "http.response.status_code":
				status = attribute.Value.GetIntValue()
			case "messaging.destination.name":
				queue = attribute.Value.GetStringValue()
			default:
				require.Contains(t, []string{"http.request.method", "http.route", "queueflow.operation"}, attribute.Key)
			}
		}
		got = append(got, fmt.Sprintf("%s %d %q", span.Name, status, queue))
	}
	require.ElementsMatch(t, []string{
		`POST /api/v1/jobs 201 "mail"`,
		`POST /api/v1/queues/{queue}/lease 200 "mail"`,
		`POST /api/v1/jobs/batch 201 "mail"`,
		`POST /api/v1/jobs/each 200 ""`,
		`GET /api/v1/jobs/{id} 404 ""`,
		`GET /api/v1/stats 401 ""`,
	}, got)
}

func TestAMalformedOrMisplacedTraceparentFieldIsRefused(t *testing.T) {
	t.Parallel()
	tenant := wire.Client{URL: harness.Start(t, testdb.New(t)).URL, Token: harness.AcmeToken}
	tenant.Create(wire.M{"task_name": "t", "traceparent": traceID}).Refused(t, http.StatusBadRequest, "traceparent")
	tenant.PutCron("nightly", wire.M{"cron_expr": "@daily", "task_name": "t", "traceparent": traceparent}).
		Refused(t, http.StatusBadRequest, "traceparent", "schedule")
}
