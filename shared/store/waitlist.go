package store

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"
)

// pollInterval bounds how long a missed wake-up can delay a job. Correctness rests on the poll;
// wake-ups only make things prompt.
const pollInterval = 250 * time.Millisecond

// pollRest is the pause after a poll that took so long. With thousands of waiters it grows, so
// that polling never takes more than a fifth of a connection.
func pollRest(took time.Duration) time.Duration {
	return min(max(pollInterval, 4*took), 20*pollInterval)
}

// waitlists holds the claims that wait in this process, by queue. Waiting uses no connection.
type waitlists struct {
	promising func(ctx context.Context, queues []string) []string
	// Whichever waiter hears this polls for them all, so nothing runs while nobody waits.
	pollDue *time.Timer

	mu     sync.Mutex
	queues map[string]*waitlist
}

func (ls *waitlists) init(promising func(context.Context, []string) []string) {
	ls.promising, ls.pollDue, ls.queues = promising, time.NewTimer(pollInterval), map[string]*waitlist{}
}

// waitlist is one queue's waiters. Each wake-up goes to just one of them.
type waitlist struct {
	waiters int
	wake    chan struct{} // keeps one wake-up while every waiter is busy claiming
	idle    chan *waiter  // a receive borrows the longest-idle waiter
}

type waiter struct {
	waitlist *waitlist
	claiming *claiming
	returned chan error
}

// join must come before the first try, so that a job enqueued after that try is not missed.
func (ls *waitlists) join(c *claiming) *waiter {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.queues[c.Queue]
	if l == nil {
		l = &waitlist{wake: make(chan struct{}, 1), idle: make(chan *waiter)}
		ls.queues[c.Queue] = l
	}
	l.waiters++
	return &waiter{waitlist: l, claiming: c, returned: make(chan error, 1)}
}

// leave wakes the next waiter: this one may have left jobs behind, or taken a wake-up unused.
func (ls *waitlists) leave(w *waiter) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if w.waitlist.waiters--; w.waitlist.waiters == 0 {
		delete(ls.queues, w.claiming.Queue)
	} else {
		nudge(w.waitlist.wake)
	}
}

func (ls *waitlists) wake(queue string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.queues[queue]; l != nil {
		nudge(l.wake)
	}
}

// borrow takes an idle waiter, if there is one, to offer it jobs. The borrower must call giveBack.
func (ls *waitlists) borrow(queue string) *waiter {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.queues[queue]; l != nil {
		select {
		case w := <-l.idle:
			return w
		default:
		}
	}
	return nil
}

// giveBack returns a borrowed waiter. An error ends its wait.
func (w *waiter) giveBack(err error) {
	w.returned <- err
	runtime.Gosched() // the worker's reply is more urgent than the producer's
}

// rest blocks until there is a reason to try again, the waiter has been lent and given back, or ctx ends.
func (ls *waitlists) rest(ctx context.Context, w *waiter) (lent bool, err error) {
	var chance <-chan time.Time
	if w.claiming.retryIn > 0 {
		chance = time.After(w.claiming.retryIn)
	}
	for {
		select {
		case <-ls.pollDue.C:
			ls.poll(ctx)
			continue
		case w.waitlist.idle <- w:
			return true, <-w.returned
		case <-chance:
		case <-w.waitlist.wake:
		case <-ctx.Done():
		}
		return false, nil
	}
}

func (ls *waitlists) poll(ctx context.Context) {
	started := time.Now()
	defer func() { ls.pollDue.Reset(pollRest(time.Since(started))) }()
	ls.mu.Lock()
	queues := slices.Collect(maps.Keys(ls.queues))
	ls.mu.Unlock()
	for _, queue := range ls.promising(ctx, queues) {
		ls.wake(queue)
	}
}

// nudge leaves a token in a channel of capacity one.
func nudge(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
