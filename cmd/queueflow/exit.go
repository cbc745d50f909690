package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/fault"
)

const exitStatuses = `Exit status: 0 done, 1 other failure, 2 bad usage or input, 3 not allowed, 4 not found, 5 conflict, ` +
	`6 unavailable, 7 ended badly, 8 still unfinished at the timeout.`

const (
	exitFailure = 1 + iota
	exitUsage
	exitDenied
	exitNotFound
	exitConflict
	exitUnavailable
	exitEndedBadly
	exitTimedOut

	exitInterrupted = 130
)

// failure is an error that knows its exit status.
type failure struct {
	error
	status int
}

func failf(status int, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), status}
}

func usagef(format string, args ...any) error { return failf(exitUsage, format, args...) }

func exitStatus(err error) int {
	if f, ok := errors.AsType[failure](err); ok {
		return f.status
	}
	_, inFile := errors.AsType[*input.Error](err)
	switch kind := fault.KindOf(err); {
	case inFile, errors.Is(err, queueflow.ErrInvalid), kind == fault.Invalid:
		return exitUsage
	case errors.Is(err, queueflow.ErrUnauthorized), errors.Is(err, queueflow.ErrForbidden):
		return exitDenied
	case errors.Is(err, queueflow.ErrNotFound), kind == fault.NotFound:
		return exitNotFound
	case errors.Is(err, queueflow.ErrConflict):
		return exitConflict
	case errors.Is(err, queueflow.ErrUnavailable), kind == fault.Unavailable:
		return exitUnavailable
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	default:
		return exitFailure
	}
}

// describe drops the prefix that the SDK gives its errors, since ours is the same.
func describe(err error) string {
	return strings.NewReplacer("queueflow: ", "", context.Canceled.Error(), "interrupted").Replace(fault.Cause(err).Error())
}
