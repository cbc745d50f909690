package api

import (
	"context"
	"sync"
)

// quota shares out something scarce. Nobody may hold more than is left for the others, so one
// tenant gets at most half and cannot shut out the rest.
type quota struct {
	mu    sync.Mutex
	free  int
	held  map[string]int
	freed chan struct{} // closed by the next give, if anyone waits for that
}

func newQuota(size int) *quota { return &quota{free: size, held: map[string]int{}} }

// try takes n for the holder, or else returns a channel that says when to try again.
func (q *quota) try(holder string, n int) (retry <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[holder]+n <= q.free-n {
		q.held[holder] += n
		q.free -= n
		return nil
	}
	if q.freed == nil {
		q.freed = make(chan struct{})
	}
	return q.freed
}

// take waits for n until ctx ends, and reports whether it got it.
func (q *quota) take(ctx context.Context, holder string, n int) bool {
	for retry := q.try(holder, n); retry != nil; retry = q.try(holder, n) {
		select {
		case <-retry:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (q *quota) give(holder string, n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free += n
	if q.held[holder] -= n; q.held[holder] == 0 {
		delete(q.held, holder)
	}
	if q.freed != nil {
		close(q.freed)
		q.freed = nil
	}
}
