package store

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Work beyond these bounds fills a commit well enough by itself.
const (
	maxGroupMembers = 128
	maxMemberItems  = 100
	maxMemberBytes  = 64 << 10
)

// group commits concurrent callers' work together, with no timer: what arrives while a commit is
// in flight goes in the next one. A caller leads each commit, so nothing runs after the last reply.
type group[T any] struct {
	commit func(ctx context.Context, lockWait time.Duration, work []T) error

	mu      sync.Mutex
	leading bool
	waiting []*member[T]
}

type member[T any] struct {
	work   T
	joined time.Time
	turn   chan turn
}

// turn tells a member to lead the next commit, or else how its own went.
type turn struct {
	lead  bool
	alone bool // the commit was rolled back, perhaps through another member's fault
	err   error
}

// do returns once work is committed or has failed.
func (g *group[T]) do(ctx context.Context, work T, items, bytes int) error {
	if items <= maxMemberItems && bytes <= maxMemberBytes {
		t := g.await(ctx, g.join(work))
		if t.lead {
			t = g.lead(ctx)
		}
		if !t.alone {
			return t.err
		}
	}
	return g.commit(ctx, patient, []T{work})
}

func (g *group[T]) join(work T) *member[T] {
	m := &member[T]{work: work, joined: time.Now(), turn: make(chan turn, 1)}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, m)
	if !g.leading {
		g.leading = true
		m.turn <- turn{lead: true}
	}
	return m
}

// overdue reports whether a member has been waiting too long for its commit to begin.
func (g *group[T]) overdue() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting) > 0 && time.Since(g.waiting[0].joined) > overdueAfter
}

// await lets a member that gives up leave, unless it is already part of a commit or next to lead.
func (g *group[T]) await(ctx context.Context, m *member[T]) turn {
	select {
	case t := <-m.turn:
		return t
	case <-ctx.Done():
	}
	g.mu.Lock()
	if i := slices.Index(g.waiting, m); i >= 0 && len(m.turn) == 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
		m.turn <- turn{err: unavailable("request cancelled", ctx.Err())}
	}
	g.mu.Unlock()
	return <-m.turn
}

// lead commits for the members at the front, of which the caller is the first.
func (g *group[T]) lead(ctx context.Context) (outcome turn) {
	runtime.Gosched() // requests that have arrived, but have yet to be read, can still join
	g.mu.Lock()
	n := min(len(g.waiting), maxGroupMembers)
	members := g.waiting[:n]
	g.waiting = slices.Clone(g.waiting[n:])
	g.mu.Unlock()

	// Deferred, so that a panic in the commit cannot leave the others waiting for ever.
	outcome.err = unavailable("commit interrupted", nil)
	defer func() {
		g.passLead()
		for _, m := range members[1:] {
			m.turn <- outcome
		}
	}()

	work := make([]T, n)
	for i, m := range members {
		work[i] = m.work
	}
	err := g.commit(context.WithoutCancel(ctx), impatient, work)
	return turn{alone: rolledBack(err), err: err}
}

func (g *group[T]) passLead() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leading = len(g.waiting) > 0; g.leading {
		g.waiting[0].turn <- turn{lead: true}
	}
}
