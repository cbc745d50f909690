package queueflow

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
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

// grouper turns concurrent creates into shared requests. A caller that finds a
// free slot starts a request, which takes along everyone who is waiting. Callers
// wait on an unbuffered channel, so one that gives up leaves nothing behind.
type grouper struct {
	api        *transport
	collection string // "jobs" or "workflows"
	slots      chan struct{}
	ahead      chan struct{} // full while a group has its head start
	waiting    chan *enqueueCall
}

type enqueueCall struct {
	item   []byte
	answer Enqueued
	err    error
	done   chan struct{}
}

func (c *enqueueCall) size() int { return len(c.item) + len(",") }

func (c *enqueueCall) finish(answer Enqueued, err error) {
	c.answer, c.err = answer, err
	close(c.done)
}

func newGrouper(api *transport, collection string) *grouper {
	return &grouper{
		api: api, collection: collection,
		slots: make(chan struct{}, groupsInFlight), ahead: make(chan struct{}, 1), waiting: make(chan *enqueueCall),
	}
}

// create sends an item, and sends it again if that is needed and its key makes it safe.
func (g *grouper) create(ctx context.Context, item []byte, idempotencyKey string) (Enqueued, error) {
	return retry(ctx, g.api, isKey(idempotencyKey), func() (Enqueued, error) { return g.enqueue(ctx, item) })
}

func (g *grouper) enqueue(ctx context.Context, item []byte) (Enqueued, error) {
	if err := ctx.Err(); err != nil {
		return Enqueued{}, err
	}
	c := &enqueueCall{item: item, done: make(chan struct{})}
	select {
	case g.slots <- struct{}{}:
		// The request is shared, so it must outlive this caller's context.
		go g.lead(context.WithoutCancel(ctx), c)
	case g.waiting <- c:
	case <-ctx.Done():
		return Enqueued{}, ctx.Err()
	}
	select {
	case <-c.done:
		return c.answer, c.err
	case <-ctx.Done():
		return Enqueued{}, ctx.Err()
	}
}

// lead sends first and whoever is waiting, then frees the slot.
func (g *grouper) lead(ctx context.Context, first *enqueueCall) {
	defer func() { <-g.slots }()
	select {
	case g.ahead <- struct{}{}:
		defer func() { <-g.ahead }()
	case <-time.After(headStart):
	}
	// Callers just answered by the previous group are runnable and about to come back.
	runtime.Gosched()
	for group := g.gather(first); len(group) > 0; {
		n := fitting(group, (*enqueueCall).size)
		g.send(ctx, group[:n])
		group = group[n:]
	}
}

func (g *grouper) gather(first *enqueueCall) []*enqueueCall {
	group := []*enqueueCall{first}
	for size := first.size(); len(group) < maxItems && size < maxItemsBytes/2; {
		select {
		case c := <-g.waiting:
			group = append(group, c)
			size += c.size()
		default:
			return group
		}
	}
	return group
}

func (g *grouper) send(ctx context.Context, group []*enqueueCall) {
	items := make([][]byte, len(group))
	for i, c := range group {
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
		err = checkAnswers(len(answer.Results), len(group))
	}

	if errors.Is(err, ErrInvalid) && len(group) > 1 {
		// Nothing was stored. Halving finds the item at fault, or a size that the server takes.
		g.send(ctx, group[:len(group)/2])
		g.send(ctx, group[len(group)/2:])
		return
	}
	for i, c := range group {
		switch {
		case err != nil:
			c.finish(Enqueued{}, err)
		case answer.Results[i].Error != "":
			c.finish(Enqueued{}, &APIError{StatusCode: http.StatusBadRequest, Message: answer.Results[i].Error})
		default:
			result := &answer.Results[i]
			c.finish(Enqueued{ID: cmp.Or(result.JobID, result.WorkflowID), Duplicate: result.Duplicate}, nil)
		}
	}
}
