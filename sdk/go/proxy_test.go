package queueflow_test

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// proxiedCall is a request on its way to the server, and the ways to mistreat it.
type proxiedCall struct {
	Jobs     []jsontext.Value   `json:"jobs"`
	Reports  []queueflow.Report `json:"reports"`
	MaxJobs  int                `json:"max_jobs"`
	WaitSecs int                `json:"wait_secs"`
	Resend   bool               `json:"resend"`

	w        http.ResponseWriter
	r        *http.Request
	upstream http.Handler
	lifetime context.Context
}

// through returns a client whose every call is left to rule, behind a loopback proxy.
func (f *fixture) through(rule func(*proxiedCall)) *queueflow.Client {
	target, err := url.Parse(f.server.URL)
	f.ok(err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport = &http.Transport{DisableKeepAlives: true}
	upstream.ErrorLog = log.New(io.Discard, "", 0)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := &proxiedCall{w: w, r: r, upstream: upstream, lifetime: f.ctx}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		if err := json.Unmarshal(body, call); err != nil && len(body) > 0 {
			f.t.Errorf("the request is not JSON: %v", err)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		rule(call)
	}))
	f.t.Cleanup(proxy.Close)
	return f.connect(queueflow.Options{URL: proxy.URL})
}

func (c *proxiedCall) forward() {
	c.upstream.ServeHTTP(c.w, c.r)
}

// fetch gets the server's answer without passing it on. Like a gateway, it
// does not tell the server if the client hangs up.
func (c *proxiedCall) fetch() *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	c.upstream.ServeHTTP(answer, c.r.WithContext(c.lifetime))
	return answer
}

func (c *proxiedCall) hangUp() {
	panic(http.ErrAbortHandler)
}

// stall says nothing until the client gives up.
func (c *proxiedCall) stall() {
	<-c.r.Context().Done()
}

func (c *proxiedCall) refuse(status int) {
	http.Error(c.w, "<h1>an error page</h1>", status)
}

func (c *proxiedCall) carries(action queueflow.Action) bool {
	return slices.ContainsFunc(c.Reports, func(r queueflow.Report) bool { return r.Action == action })
}

// loseFirstAnswer lets the first call that matches take effect, then drops its connection.
func loseFirstAnswer(matches func(*proxiedCall) bool) func(*proxiedCall) {
	var lost atomic.Bool
	return func(c *proxiedCall) {
		if matches(c) && lost.CompareAndSwap(false, true) {
			c.fetch()
			c.hangUp()
		}
		c.forward()
	}
}

func anyCall(*proxiedCall) bool { return true }

// outage is a rule that refuses every call while it is on.
type outage struct {
	on      atomic.Bool
	refused atomic.Int32
}

func (o *outage) rule(c *proxiedCall) {
	if !o.on.Load() {
		c.forward()
		return
	}
	o.refused.Add(1)
	c.refuse(http.StatusServiceUnavailable)
}
