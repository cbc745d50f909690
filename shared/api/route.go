package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const prefix = "/api/v1"

// audience is who may call a route.
type audience int

const (
	tenants audience = iota
	workers
	anyone
)

// route is one operation. Its handler's types say what it takes and gives: In is the query string
// of a GET and the body of anything else, and `none` stands for nothing.
type route struct {
	method, path, name, summary string
	audience                    audience
	status                      int
	takesIdempotencyKey         bool
	in, out                     reflect.Type
	handle                      func(*call) error
}

type none struct{}

// selfWriting is a reply that is not one JSON value.
type selfWriting interface {
	contentType() string
	write(*call) error
}

func tenant[In, Out any](pattern, name, summary string, fn func(*call, *In) (Out, error)) *route {
	return newRoute(tenants, prefix, pattern, name, summary, fn)
}

func worker[In, Out any](pattern, name, summary string, fn func(*call, *In) (Out, error)) *route {
	return newRoute(workers, prefix, pattern, name, summary, fn)
}

func public[In, Out any](pattern, name, summary string, fn func(*call, *In) (Out, error)) *route {
	return newRoute(anyone, "", pattern, name, summary, fn)
}

func newRoute[In, Out any](who audience, prefix, pattern, name, summary string, fn func(*call, *In) (Out, error)) *route {
	method, path, _ := strings.Cut(pattern, " ")
	r := &route{
		method: method, path: prefix + path, name: name, summary: summary, audience: who,
		status: http.StatusOK, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](),
	}
	if r.out == noneType {
		r.status = http.StatusNoContent
	}
	r.handle = func(c *call) error {
		in := new(In)
		if err := r.decode(c, in); err != nil {
			return err
		}
		out, err := fn(c, in)
		if err != nil {
			return err
		}
		return r.reply(c, &out)
	}
	return r
}

var noneType = reflect.TypeFor[none]()

func (r *route) answers(status int) *route {
	r.status = status
	return r
}

func (r *route) idempotent() *route {
	r.takesIdempotencyKey = true
	return r
}

func (r *route) decode(c *call, in any) error {
	switch {
	case r.in == noneType:
		return nil
	case r.method == http.MethodGet:
		return DecodeQuery(c.r.URL.RawQuery, in)
	case r.audience == workers:
		// A newer worker must be able to report to an older server.
		return decodeBody(c, in, ignoreUnknown)
	default:
		return decodeBody(c, in, rejectUnknown)
	}
}

func (r *route) reply(c *call, out any) error {
	if self, ok := out.(selfWriting); ok {
		c.w.Header().Set("Content-Type", self.contentType())
		return self.write(c)
	}
	if r.out == noneType {
		c.w.WriteHeader(r.status)
		return nil
	}
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if err := encodeJSON(buffer, out); err != nil {
		return err
	}
	// Any other reply reports a change, which its caller must hear of.
	if r.method == http.MethodGet {
		if err := c.ReserveReply(buffer.Len()); err != nil {
			return err
		}
	}
	sendJSON(c.w, r.status, buffer.Bytes())
	return nil
}

// call is one request, once its caller is known.
type call struct {
	context.Context
	Identity
	Room
	w http.ResponseWriter
	r *http.Request

	token     string
	bodyBytes int
}

func (a *API) serve(rt *route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Context: r.Context(), w: w, r: r}
		endSpan := a.startSpan(rt, c)
		var err error
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
			if err != nil {
				fail(c, rt, err)
			}
			c.Leave()
			endSpan(err)
		}()
		if err = a.admit(c, rt); err == nil && rt.audience != anyone {
			c.Room, err = a.MakeRoom(w, r, c.Identity, min(r.ContentLength, maxRequestBytes))
		}
		if err == nil {
			err = rt.handle(c)
		}
	}
}

// waitFor reads a wait_secs field.
func (a *API) waitFor(secs *int, fallback int) time.Duration {
	return min(time.Duration(clamp(secs, fallback, 0, 30))*time.Second, cmp.Or(a.MaxWait, time.Minute))
}

// waitContext bounds a wait, which also ends when the caller leaves or loses its access, when the
// server drains, and in time to reply before the request's own deadline.
func (a *API) waitContext(c *call, limit time.Duration) (context.Context, context.CancelFunc, error) {
	if err := c.reserveWait(); err != nil {
		return nil, nil, err
	}
	const timeToReply = 2 * time.Second
	if deadline, ok := c.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-timeToReply)
	}
	ctx, cancel := context.WithTimeout(c.Context, limit)
	stop := context.AfterFunc(a.draining, cancel)
	a.untilRevoked(ctx, c.token, cancel)
	return ctx, func() { stop(); cancel() }, nil
}

// id reads the path's id. One of the wrong shape names nothing.
func (c *call) id(resource string) (job.ID, error) {
	raw := c.r.PathValue("id")
	if id := job.ParseID(raw); id != (job.ID{}) {
		return id, nil
	}
	return job.ID{}, fault.Missing(resource, job.CleanText(raw, job.MaxNameBytes))
}

// act does something to the tenant's resource that the path names.
func (c *call) act(resource string, action func(ctx context.Context, tenant string, id job.ID) error) (none, error) {
	id, err := c.id(resource)
	if err != nil {
		return none{}, err
	}
	return none{}, action(c, c.Tenant, id)
}

func (c *call) queue() (string, error) {
	queue := c.r.PathValue("queue")
	if !c.Serves(queue) {
		return "", fault.ErrForbidden
	}
	return queue, job.CheckQueue("queue", queue)
}
