package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// The server's limits on one exchange.
const maxReports, maxRequestBytes = 1000, 2 << 20

// proxy stands between a worker and the server, and leaves each call to its rule.
type proxy struct {
	url   string
	calls atomic.Int64

	t        *testing.T
	upstream http.Handler
	rule     atomic.Value
}

// call is an exchange on its way to the server, and the ways to mistreat it.
type call struct {
	Reports  []report `json:"reports"`
	MaxJobs  int      `json:"max_jobs"`
	WaitSecs int      `json:"wait_secs"`
	ClaimID  string   `json:"claim_id"`
	Resend   bool     `json:"resend"`

	proxy *proxy
	size  int
	w     http.ResponseWriter
	r     *http.Request
}

type report struct {
	Action string `json:"action"`
}

func newProxy(t *testing.T, serverURL string) *proxy {
	target, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport = &http.Transport{DisableKeepAlives: true}
	upstream.ErrorLog = log.New(io.Discard, "", 0)

	p := &proxy{t: t, upstream: upstream}
	p.follow((*call).forward)
	listener := httptest.NewUnstartedServer(p)
	listener.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	listener.Start()
	t.Cleanup(listener.Close)
	p.url = listener.URL
	return p
}

// follow sets the rule for the calls that arrive from now on.
func (p *proxy) follow(rule func(*call)) { p.rule.Store(rule) }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the worker has gone
	}
	c := &call{proxy: p, size: len(body), w: w, r: r}
	switch err := json.Unmarshal(body, c); {
	case err != nil || !strings.HasSuffix(r.URL.Path, "/exchange"):
		p.t.Errorf("%s %s is not an exchange: %.200q", r.Method, r.URL, body)
	case len(c.Reports) > maxReports || c.size > maxRequestBytes:
		p.t.Errorf("an exchange of %d reports in %d bytes", len(c.Reports), c.size)
	case c.MaxJobs > 0 && c.ClaimID == "":
		p.t.Error("a claim with no claim_id")
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Del("Accept-Encoding") // so that rules can read the answer
	p.calls.Add(1)
	p.rule.Load().(func(*call))(c)
}

func (c *call) carries(action string) bool { return slices.Contains(c.Reports, report{action}) }

func (c *call) forward() { c.proxy.upstream.ServeHTTP(c.w, c.r) }

// fetch gets the server's answer without passing it on. Like a gateway, it
// does not tell the server if the worker hangs up.
func (c *call) fetch() answer {
	recorder := httptest.NewRecorder()
	c.proxy.upstream.ServeHTTP(recorder, c.r.WithContext(c.proxy.t.Context()))
	return answer{recorder.Code, recorder.Header(), recorder.Body.String()}
}

func (c *call) reply(a answer) {
	maps.Copy(c.w.Header(), a.header)
	c.w.WriteHeader(a.status)
	_, _ = io.WriteString(c.w, a.body)
}

func (c *call) hangUp() { panic(http.ErrAbortHandler) }

// stall says nothing until the worker gives up.
func (c *call) stall() { <-c.r.Context().Done() }

type answer struct {
	status int
	header http.Header
	body   string
}

func (a answer) hasJobs() bool { return strings.Contains(a.body, `"lease_token"`) }

func errorPage(status int) answer {
	return answer{status, http.Header{"Content-Type": {"text/html"}}, "<html><h1>Something went wrong</h1></html>"}
}

// unavailable is the rule of a proxy that cannot reach the server.
func unavailable(c *call) { c.reply(errorPage(http.StatusServiceUnavailable)) }

// first returns a function that is true on its first call alone.
func first() func() bool {
	var called atomic.Bool
	return func() bool { return called.CompareAndSwap(false, true) }
}
