package queueflow

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

const (
	firstPause     = 100 * time.Millisecond
	maxClientPause = 5 * time.Second
)

// retry calls try, and calls it again while that is safe, the server is
// unavailable and the client's retries last.
func retry[T any](ctx context.Context, t *transport, repeatable bool, try func() (T, error)) (T, error) {
	for failures := 0; ; failures++ {
		answer, err := try()
		if again := repeatable && errors.Is(err, ErrUnavailable) || isOverload(err); !again || failures == t.retries {
			return answer, err
		}
		if err := sleep(ctx, retryPause(failures, err, maxClientPause)); err != nil {
			return answer, err
		}
	}
}

// isOverload reports whether the server turned a call away having done nothing,
// which makes any call safe to send again.
func isOverload(err error) bool {
	refusal, ok := errors.AsType[*APIError](err)
	return ok && refusal.StatusCode == http.StatusServiceUnavailable && strings.HasPrefix(refusal.Message, "overloaded:")
}

// retryPause doubles with each earlier failure, varies so that clients spread
// out, and respects Retry-After as far as limit allows.
func retryPause(failures int, err error, limit time.Duration) time.Duration {
	pause := min(firstPause<<min(failures, 10), limit)
	pause -= rand.N(pause / 2)
	if refusal, ok := errors.AsType[*APIError](err); ok {
		pause = max(pause, min(refusal.RetryAfter, limit))
	}
	return pause
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
