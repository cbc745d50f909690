package push_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestTheReplyDecidesTheOutcome(t *testing.T) {
	t.Parallel()
	const completed, retried, failed = "completed", "failed failed", "failed"
	elsewhere := receive(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	largest := `{"a":"` + strings.Repeat("x", 1<<20-8) + `"}`
	cases := map[string]struct {
		handle   http.HandlerFunc
		attempts string
		want     string // the result, or the error
	}{
		"object":    {answer(200, `{"n":12345678901234567890}`+"\n"), completed, `{"n":12345678901234567890}`},
		"largest":   {answer(200, largest), completed, largest},
		"empty":     {answer(204, ""), completed, `{}`},
		"array":     {answer(201, `[1,2]`), completed, `{"value":[1,2]}`},
		"null":      {answer(200, `null`), completed, `{"value":null}`},
		"text":      {answer(200, `{"cut`), completed, `{"value":"{\"cut"}`},
		"binary":    {answer(200, "\"\xff\""), completed, "{\"value\":\"\\\"\uFFFD\\\"\"}"},
		"too-long":  {answer(200, largest+" "), failed, "the endpoint's reply is over the limit of 1 MiB"},
		"for-good":  {answer(422, `{"error":"no such user"}`), failed, "the endpoint answered 422 Unprocessable Entity: no such user"},
		"not-found": {answer(404, "Cannot POST /"+hidden), retried, "the endpoint answered 404 Not Found"},
		"busy":      {answer(429, ""), retried, "the endpoint answered 429 Too Many Requests"},
		"vague":     {answer(503, "", "Retry-After", "soon"), retried, "the endpoint answered 503 Service Unavailable"},
		"broken":    {answer(500, "", "Retry-After", "1"), retried, "the endpoint answered 500 Internal Server Error"},
		"redirect":  {answer(307, "", "Location", elsewhere), retried, "the endpoint answered 307 Temporary Redirect"},
		"cut-short": {answer(200, "{}", "Content-Length", "9"), retried, "no answer from the endpoint: the connection broke, or the reply was malformed"},
	}
	var routes []string
	for queue, c := range cases {
		routes = append(routes, queue+"="+receive(t, c.handle)+"/"+hidden)
	}
	f := start(t, "--push", strings.Join(routes, ","))

	for queue, c := range cases {
		t.Run(queue, func(t *testing.T) {
			j, outcomes := f.finished(t, f.enqueue(t, queueflow.JobSpec{Queue: queue}))
			assert.Equal(t, c.attempts, strings.Join(outcomes, " "))
			assert.Equal(t, c.want, string(j.Result)+j.Error)
		})
	}
	assert.NotContains(t, f.server.Logs(), hidden)
}

func TestEveryDeliveryCarriesTheJobUnderOneID(t *testing.T) {
	t.Parallel()
	const payload = `{"big":12345678901234567890,"html":"<\u00e9>"}`
	script := []http.HandlerFunc{
		answer(429, "", "Retry-After", "0"), answer(500, ""), answer(503, "", "Retry-After", "1"), answer(200, ""),
	}
	var calls atomic.Int32
	deliveries := make(chan string, len(script))
	url := receive(t, func(w http.ResponseWriter, r *http.Request) {
		var j queueflow.Job
		assert.NoError(t, json.UnmarshalRead(r.Body, &j))
		assert.Equal(t, payload, string(j.Payload))
		assert.Equal(t, []string{"mail", "work", harness.Acme}, []string{j.Queue, j.Task, j.Tenant})
		assert.Equal(t, j.ID, r.Header.Get("webhook-id"))
		assert.Equal(t, "application/json", r.Header.Get("Content-Type"))
		user, password, _ := r.BasicAuth()
		assert.Equal(t, "POST /jobs?key=a=b me:"+hidden, fmt.Sprintf("%s %s %s:%s", r.Method, r.URL, user, password))
		deliveries <- fmt.Sprint(j.ID, " ", j.DeliveryCount)
		script[calls.Add(1)-1](w, r)
	})
	f := start(t, "--push", "mail="+strings.Replace(url, "//", "//me:"+hidden+"@", 1)+"/jobs?key=a=b")

	id := f.enqueue(t, queueflow.JobSpec{Queue: "mail", Payload: jsontext.Value(payload)})
	j, outcomes := f.finished(t, id)
	require.Equal(t, []string{"released", "failed", "released", "completed"}, outcomes)
	assert.Equal(t, 1, j.RetryCount, "a snooze spends no attempt")
	for _, count := range []string{"1", "1", "2", "2"} {
		assert.Equal(t, id+" "+count, <-deliveries)
	}
}

func TestSilenceIsRetriedAndItsErrorKeepsTheURLSecret(t *testing.T) {
	t.Parallel()
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	untrusted := httptest.NewUnstartedServer(answer(200, ""))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)

	cases := map[string]struct {
		url     string
		timeout time.Duration
		want    string
	}{
		"mute": {receive(t, hang), time.Second, "within the job's timeout of 1s"},
		"stalled": {receive(t, func(w http.ResponseWriter, r *http.Request) {
			assert.NoError(t, http.NewResponseController(w).Flush())
			hang(w, r)
		}), time.Second, "within the job's timeout of 1s"},
		"garbled": {receive(t, func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprintf(conn, "%s\r\n\r\n", r.URL)
				conn.Close()
			}
		}), patience, "the reply was malformed"},
		"untrusted": {untrusted.URL, patience, "its certificate is not trusted"},
	}
	var flags []string
	for queue, c := range cases {
		flags = append(flags, "--push", queue+"="+c.url+"/"+hidden+"?token="+hidden)
	}
	f := start(t, flags...)

	for queue, c := range cases {
		t.Run(queue, func(t *testing.T) {
			j, outcomes := f.finished(t, f.enqueue(t, queueflow.JobSpec{Queue: queue, Timeout: c.timeout}))
			assert.Equal(t, []string{"failed", "failed"}, outcomes)
			assert.Contains(t, j.Error, c.want)
			assert.NotContains(t, j.Error+f.server.Logs(), hidden)
			assert.NotContains(t, j.Error, "127.0.0.1")
		})
	}
}
