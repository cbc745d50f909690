package api

import (
	"net/http"
	"reflect"
	"strings"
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
