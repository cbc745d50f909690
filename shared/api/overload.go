package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

const (
	// A body or reply this small costs no more than its connection does, and is not counted.
	smallBytes = 32 << 10

	maxBodyBytes  = 64 << 20
	maxReplyBytes = 128 << 20
	maxWaits      = 30_000

	// A large body waits this long for room, unread.
	roomTimeout = 3 * time.Second
)

// capacity is what the calls in progress may hold between them. Workers have their own, so that
// no tenant can keep a report out.
type capacity struct{ bodies, replies, waits *quota }

func newCapacity() *capacity {
	return &capacity{newQuota(maxBodyBytes), newQuota(maxReplyBytes), newQuota(maxWaits)}
}

func overloaded(why string) error {
	return &fault.Error{Kind: fault.Unavailable, Detail: "overloaded: " + why + "; nothing was done, so try again", Cause: errors.New(why)}
}

var (
	errBehind         = overloaded("the database is not keeping up")
	errTooManyBodies  = overloaded("too many large requests are in progress")
	errTooManyReplies = overloaded("too many large replies have yet to be read")
	errTooManyWaits   = overloaded("too many polls and streams are open")
)

// makeRoom turns a call away, before any work is spent on it, unless it can be served soon.
func (a *API) makeRoom(c *call, rt *route) (err error) {
	if c.capacity = a.forTenants; c.Worker {
		c.capacity = a.forWorkers
	}
	size := int(min(c.r.ContentLength, maxRequestBytes))
	switch {
	case rt.audience == tenants && a.store.Behind():
		err = errBehind
	case size > smallBytes:
		err = c.reserveBody(size)
	}
	if err != nil && c.r.Header.Get("Expect") == "" {
		// A client that is cut off while it writes would see a broken connection, not our answer.
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.CopyN(io.Discard, c.r.Body, maxRequestBytes)
	}
	return err
}

func (c *call) reserveBody(size int) error {
	ctx, cancel := context.WithTimeout(c, roomTimeout)
	defer cancel()
	if !c.capacity.bodies.take(ctx, c.Tenant, size) {
		return errTooManyBodies
	}
	c.keep(c.capacity.bodies, size)
	return nil
}

// reserveReply reports whether there is room for a reply to wait on a slow reader.
func (c *call) reserveReply(size int) bool {
	return size <= smallBytes || c.reserve(c.capacity.replies, size)
}

func (c *call) reserve(q *quota, n int) bool {
	taken := q.try(c.Tenant, n) == nil
	if taken {
		c.keep(q, n)
	}
	return taken
}

type share struct {
	of *quota
	n  int
}

func (c *call) keep(q *quota, n int) { c.shares = append(c.shares, share{q, n}) }

// giveBack returns all but the first few of the call's shares.
func (c *call) giveBack(few int) {
	for _, s := range c.shares[few:] {
		s.of.give(c.Tenant, s.n)
	}
	c.shares = c.shares[:few]
}
