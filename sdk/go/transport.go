package queueflow

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

const apiPrefix = "/api/v1"

// transport makes calls with one token.
type transport struct {
	http                         *http.Client
	baseURL, leaseURL, eventsURL string
	token                        string
	timeout                      time.Duration
	retries                      int
}

type request struct {
	method         string
	path           string
	body           any // encoded as JSON, unless it is a []byte
	idempotencyKey string
	traceparent    string
	wait           time.Duration // how long the server may hold the request
	streams        bool
	repeatable     bool // whether sending it twice does no harm
}

func get(path string) request {
	return request{method: http.MethodGet, path: path, repeatable: true}
}

func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

func put(path string, body any) request {
	return request{method: http.MethodPut, path: path, body: body, repeatable: true}
}

// remove is not resent, since a repeat would report [ErrNotFound] for its own success.
func remove(path string) request {
	return request{method: http.MethodDelete, path: path}
}

// resource returns the path of one member of a collection.
func resource(collection, name string) string {
	return apiPrefix + collection + "/" + url.PathEscape(name)
}

func newHTTPClient() *http.Client {
	return &http.Client{
		// Following a redirect would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 128,
			// Below the usual 60 s of load balancers, so that we hang up first.
			IdleConnTimeout: 45 * time.Second,
			ReadBufferSize:  32 << 10,
			WriteBufferSize: 32 << 10,
		},
	}
}

// call sends req, again if that is safe and needed, and returns the decoded answer.
func call[T any](ctx context.Context, t *transport, req request) (T, error) {
	return retry(ctx, t, req.repeatable, func() (T, error) { return callOnce[T](ctx, t, req) })
}

// noContent is the answer of the routes that have none.
type noContent struct{}

// do is call for when only the error matters.
func (t *transport) do(ctx context.Context, req request) error {
	_, err := call[noContent](ctx, t, req)
	return err
}

var replyBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func callOnce[T any](ctx context.Context, t *transport, req request) (T, error) {
	var answer, none T

	limited, cancel := context.WithTimeout(ctx, t.timeout+req.wait)
	defer cancel()
	resp, err := t.open(limited, req)
	if err != nil {
		return none, cmp.Or(ctx.Err(), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNoContent {
		return none, nil
	}

	buf := replyBuffers.Get().(*bytes.Buffer)
	defer replyBuffers.Put(buf)
	buf.Reset()
	if _, err := buf.ReadFrom(resp.Body); err != nil {
		return none, cmp.Or(ctx.Err(), fmt.Errorf("%w: reading the answer: %w", ErrUnavailable, err))
	}
	if reply, ok := any(&answer).(*ExchangeReply); ok && reply.scan(buf.Bytes()) {
		return answer, nil
	}
	if err := json.Unmarshal(buf.Bytes(), &answer, wireJSON); err != nil {
		return none, fmt.Errorf("queueflow: decoding the answer to %s %s: %w", req.method, req.path, err)
	}
	if batch, ok := any(&answer).(*Batch); ok {
		batch.Replayed = resp.Header.Get("Idempotent-Replayed") == "true"
	}
	return answer, nil
}

func (t *transport) urlFor(req request) string {
	switch {
	case req.streams:
		return t.eventsURL
	case req.wait > 0:
		return t.leaseURL
	default:
		return t.baseURL
	}
}

// open sends req and returns the response if it is a success. The caller closes its body.
func (t *transport) open(ctx context.Context, req request) (*http.Response, error) {
	body, encoded := req.body.([]byte)
	if !encoded && req.body != nil {
		var err error
		if body, err = json.Marshal(req.body, wireJSON); err != nil {
			return nil, invalidf("%w", err)
		}
	}
	httpReq, err := http.NewRequestWithContext(ctx, req.method, t.urlFor(req)+req.path, bytes.NewReader(body))
	if err != nil {
		return nil, invalidf("%w", err)
	}
	if body != nil {
		httpReq.Header.Set("Content-Type", "application/json")
	}
	if t.token != "" {
		httpReq.Header.Set("Authorization", "Bearer "+t.token)
	}
	if req.idempotencyKey != "" {
		httpReq.Header.Set("Idempotency-Key", req.idempotencyKey)
	}
	if req.traceparent != "" {
		httpReq.Header.Set(traceHeader, req.traceparent)
	}

	resp, err := t.http.Do(httpReq)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, readAPIError(resp)
	}
	return resp, nil
}

func readAPIError(resp *http.Response) *APIError {
	var body struct {
		Error string `json:"error"`
	}
	// A proxy's error page is not JSON. The status text then stands in.
	_ = json.UnmarshalRead(io.LimitReader(resp.Body, 64<<10), &body, wireJSON)
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return &APIError{
		StatusCode: resp.StatusCode,
		Message:    cmp.Or(body.Error, http.StatusText(resp.StatusCode)),
		RetryAfter: time.Duration(seconds) * time.Second,
	}
}
