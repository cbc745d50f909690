// Package fault holds the errors that a caller is meant to read. Any other error is ours, and is
// logged rather than shown.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what a caller can do about an error.
type Kind int

// The kinds of error. Internal is the kind of every error that is not an *Error.
const (
	Internal Kind = iota
	Invalid
	InvalidWorkflow
	TooLarge
	Unauthorized
	Forbidden
	NotFound
	Conflict
	Unavailable
)

// Error is a failure that can be explained to the caller.
type Error struct {
	Kind   Kind
	Detail string
	Cause  error // for the log only
}

// Errors that need no detail.
var (
	ErrUnauthorized = &Error{Kind: Unauthorized, Detail: "unauthorized"}
	ErrForbidden    = &Error{Kind: Forbidden, Detail: "access denied"}
)

var prefixes = map[Kind]string{
	Invalid:         "validation error: ",
	InvalidWorkflow: "invalid workflow: ",
	Conflict:        "conflict: ",
}

func (e *Error) Error() string { return prefixes[e.Kind] + e.Detail }

func (e *Error) Unwrap() error { return e.Cause }

// New makes an error of any kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// Invalidf reports bad input. The text starts with the name of the field.
func Invalidf(format string, args ...any) error { return New(Invalid, format, args...) }

// Conflictf reports that a resource is in the wrong state for a request.
func Conflictf(format string, args ...any) error { return New(Conflict, format, args...) }

// Missing reports that there is no such resource.
func Missing(resource string, id any) error { return New(NotFound, "%s not found: %v", resource, id) }

// KindOf classifies any error.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// Within puts a prefix, such as "jobs[2].", before the field that an error names.
func Within(prefix string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: e.Kind, Detail: prefix + e.Detail, Cause: e.Cause}
	}
	return err
}

// Cause returns what a log should say about an error.
func Cause(err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Cause != nil {
		return e.Cause
	}
	return err
}
