// Package upkeep holds the daemon's loops: everything that needs a clock. They keep no state of
// their own, so any number of daemons may run at once and any may die at any point.
package upkeep

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/store"
)

// Options configure the loops.
type Options struct {
	Interval          time.Duration
	Batch             int
	Retention         store.Retention
	RetentionInterval time.Duration
	ServerURL         string // of the API, if it is known
}

// Run runs every loop until ctx ends.
func Run(ctx context.Context, st *store.Store, opts Options) {
	loops := janitor(st, opts)
	loops = append(loops, workflows(st), pulse(st), vouching(st, opts.ServerURL), cron(st))
	if opts.Retention != (store.Retention{}) {
		loops = append(loops, retention(st, opts))
	}
	var running sync.WaitGroup
	for _, l := range loops {
		running.Go(func() { l.Run(ctx) })
	}
	running.Wait()
}

// Loop is one duty, done over and over. Each has a goroutine, so a slow one delays no other.
type Loop struct {
	name  string
	pause time.Duration
	pass  func(context.Context) error
	// restFactor stretches the pause to this many times the length of the last pass.
	restFactor time.Duration
}

// Run makes passes until ctx ends. A pass that fails is simply made again.
func (l Loop) Run(ctx context.Context) {
	failing := false
	for {
		started := time.Now()
		err := l.pass(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			slog.Warn("upkeep is failing", "loop", l.name, "error", fault.Cause(err))
		case err == nil && failing:
			slog.Info("upkeep has recovered", "loop", l.name)
		}
		rest := l.pause
		if failing = err != nil; !failing {
			rest = max(rest, l.restFactor*time.Since(started))
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
	}
}
