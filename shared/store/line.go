package store

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// pollInterval bounds how long a missed wake-up can delay a job. Correctness rests on the poll;
// wake-ups only make things prompt.
const pollInterval = 250 * time.Millisecond

// lines holds the claims that wait in this process, by queue. Waiting uses no connection.
type lines struct {
	mu     sync.Mutex
	queues map[string]*line
}

// line is one queue's waiters. Each wake-up and each tick goes to just one of them.
type line struct {
	waiters int
	wake    chan struct{} // keeps one wake-up while every waiter is busy claiming
	poll    *time.Ticker
	idle    chan *waiter // a receive borrows the longest-idle waiter
}

type waiter struct {
	line     *line
	claiming *claiming
	returned chan error
}

// join must come before the first try, so that a job enqueued after that try is not missed.
func (ls *lines) join(c *claiming) *waiter {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.queues[c.Queue]
	if l == nil {
		if ls.queues == nil {
			ls.queues = map[string]*line{}
		}
		l = &line{wake: make(chan struct{}, 1), poll: time.NewTicker(pollInterval), idle: make(chan *waiter)}
		ls.queues[c.Queue] = l
	}
	l.waiters++
	return &waiter{line: l, claiming: c, returned: make(chan error, 1)}
}

// leave wakes the next in line: this waiter may have left jobs behind, or taken a wake-up unused.
func (ls *lines) leave(w *waiter) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if w.line.waiters--; w.line.waiters == 0 {
		w.line.poll.Stop()
		delete(ls.queues, w.claiming.Queue)
	} else {
		signal(w.line.wake)
	}
}

func (ls *lines) wake(queue string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.queues[queue]; l != nil {
		signal(l.wake)
	}
}

// borrow takes an idle waiter, if there is one, to offer it jobs. The borrower must call giveBack.
func (ls *lines) borrow(queue string) *waiter {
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
func (w *waiter) rest(ctx context.Context) (lent bool, err error) {
	var chance <-chan time.Time
	if w.claiming.retryIn > 0 {
		chance = time.After(w.claiming.retryIn)
	}
	select {
	case <-chance:
	case w.line.idle <- w:
		return true, <-w.returned
	case <-w.line.wake:
	case <-w.line.poll.C:
	case <-ctx.Done():
	}
	return false, nil
}

// signal leaves a token in a channel of capacity one.
func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
