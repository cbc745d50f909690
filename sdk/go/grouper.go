package queueflow

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// groupsInFlight lets one group be committed while the next is on its way.
	// More would only make the groups smaller.
	groupsInFlight = 2

	// A group gives the one before it this long to land. Near the server, one
	// large group is faster than two that overlap.
	headStart = 3 * time.Millisecond
)

// grouper turns concurrent creates into shared requests. Callers join the open
// group, which is sent as soon as there is a slot for it.
type grouper struct {
	api        *transport
	collection string // "jobs" or "workflows"
	slots      chan struct{}
	ahead      chan struct{} // full while a group has its head start
	away       atomic.Int64  // callers who were answered last, less the calls since

	mu   sync.Mutex
	open *group
}

type group struct {
	calls  []*enqueueCall
	bytes  int
	sealed bool
	done   chan struct{}
}

type enqueueCall struct {
	item   []byte
	answer Enqueued
	err    error
}

func newGrouper(api *transport, collection string) *grouper {
	return &grouper{api: api, collection: collection, slots: make(chan struct{}, groupsInFlight), ahead: make(chan struct{}, 1)}
}

// create sends an item, and sends it again if that is needed and its key makes it safe.
func (g *grouper) create(ctx context.Context, item []byte, idempotencyKey string) (Enqueued, error) {
	return retry(ctx, g.api, isKey(idempotencyKey), func() (Enqueued, error) { return g.enqueue(ctx, item) })
}

func (g *grouper) enqueue(ctx context.Context, item []byte) (Enqueued, error) {
	if err := ctx.Err(); err != nil {
		return Enqueued{}, err
	}
	c := &enqueueCall{item: item}
	joined := g.join(ctx, c)
	select {
	case <-joined.done:
		return c.answer, c.err
	case <-ctx.Done():
		g.leave(joined, c)
		return Enqueued{}, ctx.Err()
	}
}

func (g *grouper) join(ctx context.Context, c *enqueueCall) *group {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.away.Add(-1)
	size := len(c.item) + len(",")
	if g.open == nil || g.open.sealed || len(g.open.calls) == maxItems || g.open.bytes+size > maxItemsBytes {
		g.open = &group{done: make(chan struct{})}
		// The request is shared, so it must outlive this caller's context.
		go g.lead(context.WithoutCancel(ctx), g.open)
	}
	g.open.calls, g.open.bytes = append(g.open.calls, c), g.open.bytes+size
	return g.open
}

// leave takes back a call that has not been sent, so that it leaves nothing behind.
func (g *grouper) leave(joined *group, c *enqueueCall) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !joined.sealed {
		joined.calls = slices.DeleteFunc(joined.calls, func(other *enqueueCall) bool { return other == c })
		joined.bytes -= len(c.item) + len(",")
	}
}

// lead waits for the group's turn, and sends it.
func (g *grouper) lead(ctx context.Context, led *group) {
	defer close(led.done)
	g.slots <- struct{}{}
	defer func() { <-g.slots }()
	select {
	case g.ahead <- struct{}{}:
		defer func() { <-g.ahead }()
	case <-time.After(headStart):
	}
	g.gather()

	g.mu.Lock()
	calls := led.calls
	led.calls, led.sealed = nil, true
	g.mu.Unlock()
	if len(calls) > 0 {
		g.send(ctx, calls)
		g.away.Store(int64(len(calls)))
	}
}

// gather yields to the callers who have just been answered, while they keep coming back with more.
func (g *grouper) gather() {
	for away, last := g.away.Load(), time.Now(); away > 0 && time.Since(last) < gatherGap; {
		runtime.Gosched()
		if now := g.away.Load(); now != away {
			away, last = now, time.Now()
		}
	}
}

func (g *grouper) send(ctx context.Context, calls []*enqueueCall) {
	items := make([][]byte, len(calls))
	for i, c := range calls {
		items[i] = c.item
	}
	answer, err := callOnce[struct {
		Results []struct {
			JobID      string `json:"job_id"`
			WorkflowID string `json:"workflow_id"`
			Duplicate  bool   `json:"duplicate"`
			Error      string `json:"error"`
		} `json:"results"`
	}](ctx, g.api, post(apiPrefix+"/"+g.collection+"/each", listBody(g.collection, items)))
	if err == nil {
		err = checkAnswers(len(answer.Results), len(calls))
	}

	if errors.Is(err, ErrInvalid) && len(calls) > 1 {
		// Nothing was stored. Halving finds the item at fault, or a size that the server takes.
		g.send(ctx, calls[:len(calls)/2])
		g.send(ctx, calls[len(calls)/2:])
		return
	}
	for i, c := range calls {
		switch {
		case err != nil:
			c.err = err
		case answer.Results[i].Error != "":
			c.err = &APIError{StatusCode: http.StatusBadRequest, Message: answer.Results[i].Error}
		default:
			result := &answer.Results[i]
			c.answer = Enqueued{ID: cmp.Or(result.JobID, result.WorkflowID), Duplicate: result.Duplicate}
		}
	}
}
