package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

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
