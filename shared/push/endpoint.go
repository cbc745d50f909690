package push

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

// endpoint is where one queue's jobs go.
type endpoint struct {
	url       *url.URL
	key       signingKey
	transport http.RoundTripper // not a Client, which follows redirects and quotes URLs in its errors
}

// deliver is the handler of every task.
func (e endpoint) deliver(ctx context.Context, j *queueflow.Job, _ struct{}) (job.Object, error) {
	timeout := time.Duration(j.Config.TimeoutSecs) * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	r, err := e.post(ctx, j)
	switch {
	case err == nil:
		return r.outcome()
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("the endpoint did not answer within the job's timeout of %v", timeout)
	default:
		return nil, errors.New("no answer from the endpoint: " + describe(err))
	}
}

func (e endpoint) post(ctx context.Context, j *queueflow.Job) (*reply, error) {
	body, err := json.Marshal(j, job.Verbatim)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "QueueFlow")
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	e.key.sign(request.Header, j.ID, body)

	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	r := &reply{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
	r.body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return r, err
}

// describe gives the kind of a network error. Its own text names the host, and may quote whatever
// the other end sent back.
func describe(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its name did not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return "the connection timed out"
	}
	return "the connection broke, or the reply was malformed"
}
