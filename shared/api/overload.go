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

// Room is one request's part of the server's capacity. The zero Room is for a public route, and counts nothing.
type Room struct {
	capacity *capacity
	holder   string
	shares   []share
}

type share struct {
	of *quota
	n  int
}

// MakeRoom turns a request away, before any work is spent on it, unless it can be served soon. The
// caller must Leave the room.
func (a *API) MakeRoom(w http.ResponseWriter, r *http.Request, who Identity, bodyBytes int64) (room Room, err error) {
	if room = (Room{capacity: a.forTenants, holder: who.Tenant}); who.Worker {
		room.capacity = a.forWorkers
	}
	switch {
	case !who.Worker && a.store.Behind():
		err = errBehind
	case bodyBytes > smallBytes:
		err = room.reserveBody(r.Context(), int(bodyBytes))
	}
	if err != nil && r.Header.Get("Expect") == "" {
		// A client that is cut off while it writes would see a broken connection, not our answer.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.CopyN(io.Discard, r.Body, maxRequestBytes)
	}
	return room, err
}

func (r *Room) reserveBody(ctx context.Context, bytes int) error {
	ctx, cancel := context.WithTimeout(ctx, roomTimeout)
	defer cancel()
	if !r.capacity.bodies.take(ctx, r.holder, bytes) {
		return errTooManyBodies
	}
	r.shares = append(r.shares, share{r.capacity.bodies, bytes})
	return nil
}

// ReserveReply refuses a reply that has no room to wait for a slow reader.
func (r *Room) ReserveReply(bytes int) error {
	if bytes <= smallBytes || r.capacity == nil {
		return nil
	}
	return r.reserve(r.capacity.replies, bytes, errTooManyReplies)
}

func (r *Room) reserveWait() error { return r.reserve(r.capacity.waits, 1, errTooManyWaits) }

func (r *Room) reserve(q *quota, n int, refusal error) error {
	if q.try(r.holder, n) != nil {
		return refusal
	}
	r.shares = append(r.shares, share{q, n})
	return nil
}

// Leave gives back all that was reserved.
func (r *Room) Leave() { r.keepOnly(0) }

func (r *Room) keepOnly(shares int) {
	for _, s := range r.shares[shares:] {
		s.of.give(r.holder, s.n)
	}
	r.shares = r.shares[:shares]
}
