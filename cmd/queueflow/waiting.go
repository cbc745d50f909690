package main

import (
	"context"
	"errors"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// patience is the flag of the commands that wait for an end.
type patience struct {
	TimeoutSecs int32 `default:"600" help:"Give up after this long, with exit status 8; 0 waits for ever."`
}

func (p patience) limit(r *remote, wait func(*remote) error) error {
	if p.TimeoutSecs == 0 {
		return wait(r)
	}
	ctx, stop := context.WithTimeout(r, seconds(p.TimeoutSecs))
	defer stop()
	err := wait(&remote{ctx, r.Client, r.Printer})
	if ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return failf(exitTimedOut, "still unfinished after %v", seconds(p.TimeoutSecs))
	}
	return err
}

// verdict turns the end of a job or a workflow into an exit status.
func verdict[S ~string](what string, status S, cause string) error {
	switch {
	case string(status) == string(queueflow.StatusCompleted):
		return nil
	case cause == "":
		return failf(exitEndedBadly, "the %s ended as %s", what, status)
	default:
		return failf(exitEndedBadly, "the %s ended as %s: %s", what, status, cause)
	}
}
