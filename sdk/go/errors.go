package queueflow

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// The kinds of failure, for use with [errors.Is].
var (
	// ErrInvalid means that the input is malformed or too large. Nothing was stored.
	ErrInvalid = errors.New("queueflow: invalid input")

	// ErrUnauthorized means that the token is missing or unknown.
	ErrUnauthorized = errors.New("queueflow: unauthorized")

	// ErrForbidden means that the token may not do this, or that the resource is another tenant's.
	ErrForbidden = errors.New("queueflow: forbidden")

	// ErrNotFound means that there is no such job, workflow, signal, schedule or dead letter.
	ErrNotFound = errors.New("queueflow: not found")

	// ErrConflict means that the resource's state rules the call out: for
	// example, the job has ended, the lease is stale or the signal was already sent.
	ErrConflict = errors.New("queueflow: conflict")

	// ErrUnavailable means that no usable answer came. The call may or may not have taken effect.
	ErrUnavailable = errors.New("queueflow: server unavailable")
)

// APIError is an error answer from the server, or from a proxy in front of it.
type APIError struct {
	StatusCode int
	Message    string
	RetryAfter time.Duration // from the Retry-After header, or 0
}

// Error implements the error interface.
func (e *APIError) Error() string {
	return fmt.Sprintf("queueflow: %s (HTTP %d)", e.Message, e.StatusCode)
}

// Unwrap returns the kind of failure that the status code stands for, if any.
func (e *APIError) Unwrap() error {
	switch e.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return ErrInvalid
	case http.StatusUnauthorized:
		return ErrUnauthorized
	case http.StatusForbidden:
		return ErrForbidden
	case http.StatusNotFound:
		return ErrNotFound
	case http.StatusConflict:
		return ErrConflict
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return ErrUnavailable
	default:
		return nil
	}
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// checkAnswers guards the routes that answer each item of a request by position.
func checkAnswers(got, want int) error {
	if got != want {
		return fmt.Errorf("%w: %d answers to %d items", ErrUnavailable, got, want)
	}
	return nil
}
