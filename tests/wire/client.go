package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"
)

// Prefix starts the path of every route that needs a token.
const Prefix = "/api/v1"

// Patience bounds every call and every wait for a condition. It is below the
// longest poll, so a poll that should have been woken fails instead of timing
// out into a pass.
const Patience = 25 * time.Second

// M is a JSON object in a request.
type M map[string]any

// Verbatim is a request body that is sent as it is, valid JSON or not.
type Verbatim string

var transport = &http.Transport{
	DisableCompression:    true, // tests ask for gzip themselves
	MaxIdleConnsPerHost:   64,
	ExpectContinueTimeout: Patience,
}

// Client calls one server as one caller.
type Client struct {
	URL   string
	Token string // sent as a bearer token unless empty
	Spec  *Spec  // if set, every reply must conform to it

	header http.Header
	ctx    context.Context
}

// As returns a copy of c that presents another token.
func (c Client) As(token string) Client {
	c.Token = token
	return c
}

// With returns a copy of c that sends the header on every request.
func (c Client) With(name, value string) Client {
	header := http.Header{}
	maps.Copy(header, c.header)
	header.Set(name, value)
	c.header = header
	return c
}

// Keyed returns a copy of c that sends an Idempotency-Key.
func (c Client) Keyed(key string) Client { return c.With("Idempotency-Key", key) }

// Send makes any request, for the cases that the typed routes cannot express.
// Success is 200 with any JSON object.
func (c Client) Send(method, path string, body any) Reply[Object] {
	return call[Object](c, method, path, body, http.StatusOK)
}

// Fetch gets a document that need not be JSON.
func (c Client) Fetch(path string) (Response, error) { return c.roundTrip(http.MethodGet, path, nil) }

// Glimpse opens a stream and returns as much of it as comes first.
func (c Client) Glimpse(path string) (Response, error) {
	ctx, cancel := context.WithTimeout(c.context(), Patience)
	defer cancel()
	resp, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	body := make([]byte, 64<<10)
	n, err := io.ReadAtLeast(resp.Body, body, 1)
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: body[:n]}, err
}

func get[T any](c Client, path string) Reply[T] {
	return call[T](c, http.MethodGet, Prefix+path, nil, http.StatusOK)
}

func post[T any](c Client, path string, body any, success int) Reply[T] {
	return call[T](c, http.MethodPost, Prefix+path, body, success)
}

func call[T any](c Client, method, path string, body any, success int) Reply[T] {
	reply := Reply[T]{call: method + " " + path, success: success}
	reply.Response, reply.err = c.roundTrip(method, path, body)
	if reply.err == nil && c.Spec != nil {
		reply.err = c.Spec.Check(method, path, reply.Response)
	}
	return reply
}

func (c Client) roundTrip(method, path string, body any) (Response, error) {
	ctx, cancel := context.WithTimeout(c.context(), Patience)
	defer cancel()
	resp, err := c.open(ctx, method, path, body)
	if err != nil {
		return Response{}, err
	}
	return readResponse(resp)
}

func (c Client) open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	content, err := encode(body)
	if err != nil {
		return nil, fmt.Errorf("encode request: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if body == nil {
		req.Body = nil // or an Expect header would wait for leave to send nothing
	} else {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(req.Header, c.header)
	return transport.RoundTrip(req)
}

func (c Client) context() context.Context {
	if c.ctx == nil {
		return context.Background()
	}
	return c.ctx
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case Verbatim:
		return []byte(body), nil
	}
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(body)
	return buf.Bytes(), err
}

func readResponse(resp *http.Response) (Response, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: body}, err
}
