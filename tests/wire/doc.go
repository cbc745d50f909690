// Package wire is the HTTP client of the black-box suites. It shares no code
// with the server or the SDK, so a mistake in either cannot cancel itself out.
//
// It is as strict as the strictest existing client: a reply with an unknown
// field, an unknown enum value, a missing field, a null or the wrong
// Content-Type is an error, in error bodies too.
//
// A call never fails a test by itself. It returns a [Reply], and the test says
// what it expected:
//
//	job := tenant.Job(id).OK(t)
//	worker.Complete(stale, nil).Refused(t, http.StatusConflict)
//
// Calls are therefore safe in any goroutine; see [Race] and [Begin].
package wire
