package wire_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

const (
	goodPage = `{"limit":50,"offset":0,"has_more":false,"jobs":[{
		"id":"j","queue_name":"q","task_name":"t","payload":{"any":null},"metadata":{},"status":"pending",
		"config":{"max_retries":3,"retry_delay_secs":60,"retry_max_delay_secs":3600,
			"retry_backoff":"fixed","timeout_secs":300,"priority":0},
		"created_at":"2030-01-02T03:04:05Z","scheduled_at":"2030-01-02T03:04:05.5Z",
		"delivery_count":0,"retry_count":0}]}`
	goodError = `{"error":"access denied","timestamp":"2030-01-02T03:04:05Z"}`
)

// flaw is one edit that spoils a good reply, and the complaint it must draw.
type flaw struct{ name, old, new, complaint string }

func (f flaw) in(good string) string { return strings.Replace(good, f.old, f.new, 1) }

// answering returns a client of a server that gives every request one reply.
func answering(t *testing.T, status int, contentType, body string) wire.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return wire.Client{URL: server.URL}
}

func TestGoodRepliesAreAccepted(t *testing.T) {
	page := answering(t, http.StatusOK, "application/json; charset=utf-8", goodPage).Jobs("").OK(t)
	require.Equal(t, []string{"j"}, page.IDs())
	require.Equal(t, wire.Object(`{"any":null}`), page.Jobs[0].Payload)

	answering(t, http.StatusForbidden, "application/json", goodError).Jobs("").Refused(t, http.StatusForbidden, "denied")
}

func TestFlawedRepliesAreRejected(t *testing.T) {
	for _, flaw := range []flaw{
		{"unknown field", `"limit"`, `"extra":1,"limit"`, "$.extra: unknown field"},
		{"unknown nested field", `"priority"`, `"key":"k","priority"`, "$.jobs[0].config.key: unknown field"},
		{"field in another case", `"limit"`, `"Total":1,"limit"`, "$.Total: unknown field"},
		{"unknown status", `"pending"`, `"scheduled"`, "$.jobs[0].status: unknown enum value"},
		{"unknown nested enum value", `"fixed"`, `"random"`, "retry_backoff: unknown enum value"},
		{"missing field", `"has_more":false,`, ``, "$.has_more: missing"},
		{"missing nested field", `"metadata":{},`, ``, "$.jobs[0].metadata: missing"},
		{"null for a required field", `"metadata":{}`, `"metadata":null`, "metadata: null"},
		{"null for an optional field", `"limit"`, `"next_cursor":null,"limit"`, "next_cursor: null"},
		{"null in a list", `"jobs":[`, `"jobs":[null,`, "$.jobs[0]: null"},
		{"array for an object", `"metadata":{}`, `"metadata":[]`, "metadata: not an object"},
		{"float for an integer", `"limit":50`, `"limit":50.0`, "$.limit: json: cannot unmarshal"},
		{"time with an offset", `05Z`, `05+00:00`, "created_at: not a time in UTC"},
		{"invalid UTF-8", `"q"`, "\"\xff\"", "not valid JSON"},
		{"trailing text", `}]}`, `}]}{}`, "not valid JSON"},
	} {
		t.Run(flaw.name, func(t *testing.T) {
			_, err := answering(t, http.StatusOK, "application/json", flaw.in(goodPage)).Jobs("").Value()
			require.ErrorContains(t, err, flaw.complaint)
		})
	}
}

func TestFlawedErrorBodiesAreRejected(t *testing.T) {
	for _, flaw := range []flaw{
		{"unknown field", `"error"`, `"code":403,"error"`, "$.code: unknown field"},
		{"missing field", `"error":"access denied",`, ``, "$.error: missing"},
		{"null", `"access denied"`, `null`, "$.error: null"},
		{"empty body", goodError, ``, "not valid JSON"},
	} {
		t.Run(flaw.name, func(t *testing.T) {
			client := answering(t, http.StatusForbidden, "application/json", flaw.in(goodError))
			_, err := client.Jobs("").Refusal(http.StatusForbidden)
			require.ErrorContains(t, err, flaw.complaint)
		})
	}
}

func TestWrongContentTypeIsRejected(t *testing.T) {
	_, err := answering(t, http.StatusOK, "text/plain", goodPage).Jobs("").Value()
	require.ErrorContains(t, err, "Content-Type")

	_, err = answering(t, http.StatusForbidden, "application/problem+json", goodError).Jobs("").Refusal(http.StatusForbidden)
	require.ErrorContains(t, err, "Content-Type")
}

func TestWrongStatusIsRejected(t *testing.T) {
	_, err := answering(t, http.StatusOK, "application/json", `{"job_id":"j"}`).Create(wire.M{}).Value()
	require.ErrorContains(t, err, "status 200, want 201")
}
