package queueflow

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const maxErrorBytes = 8 << 10

// Action is what a [Report] does to its job.
type Action string

// The actions of a report.
const (
	ActionComplete  Action = "complete"
	ActionFail      Action = "fail"
	ActionHeartbeat Action = "heartbeat"
	ActionRelease   Action = "release"
)

// Report tells the server about a leased job. Build one with the methods of [Lease].
type Report struct {
	JobID      string `json:"job_id"`
	LeaseToken string `json:"lease_token"`
	Action     Action `json:"action"`

	Result  jsontext.Value   `json:"result,omitzero"`  // complete; nil means {}
	Enqueue []jsontext.Value `json:"enqueue,omitzero"` // complete; jobs to create in the same commit

	Error          string   `json:"error,omitzero"`            // fail
	Retryable      *bool    `json:"retryable,omitzero"`        // fail; nil means true
	Reason         Reason   `json:"reason,omitzero"`           // fail; only ReasonHandlerNotFound
	RetryAfterSecs *float64 `json:"retry_after_secs,omitzero"` // fail; nil means the job's backoff

	ExtendSecs int            `json:"extend_secs,omitzero"` // heartbeat
	Progress   jsontext.Value `json:"progress,omitzero"`    // heartbeat
	Logs       []string       `json:"logs,omitzero"`        // heartbeat
	DelaySecs  float64        `json:"delay_secs,omitzero"`  // release
}

// size is an upper bound on the report's length as JSON.
func (r *Report) size() int {
	const namesAndNumbers, worstEscape = 192, len(`\u0000`)
	size := namesAndNumbers + len(r.JobID) + len(r.LeaseToken) + len(r.Result) + len(r.Progress) + worstEscape*len(r.Error)
	for _, job := range r.Enqueue {
		size += encodedJob(job).size()
	}
	for _, line := range r.Logs {
		size += worstEscape*len(line) + len(`"",`)
	}
	return size
}

// Completed returns the report of a success. A nil result becomes {}, and one
// that is not a JSON object becomes {"value": result}. The error is
// [ErrInvalid] if the result cannot be encoded or is over 1 MiB.
func (l *Lease) Completed(result any) (Report, error) {
	encoded, err := encodeResult(result)
	if err != nil {
		return Report{}, err
	}
	report := l.report(ActionComplete)
	report.Result = encoded
	return report, nil
}

// Failed returns the report of a failure, which is retried unless cause is
// [Permanent]; see also [RetryAfter]. The message is cut to 8 KiB.
func (l *Lease) Failed(cause error) Report {
	report := l.report(ActionFail)
	report.Error = errorText(cause)
	if isPermanent(cause) {
		report.Retryable = new(false)
	} else if later, ok := errors.AsType[retryAfterError](cause); ok {
		report.RetryAfterSecs = new(later.delay.Seconds())
	}
	return report
}

// Extended returns a heartbeat that makes the lease last for term from now.
func (l *Lease) Extended(term time.Duration) Report {
	report := l.report(ActionHeartbeat)
	report.ExtendSecs = wholeSeconds(term)
	return report
}

// Released returns a report that hands the job back, to run after delay, without spending an attempt.
func (l *Lease) Released(delay time.Duration) Report {
	report := l.report(ActionRelease)
	report.DelaySecs = max(delay, 0).Seconds()
	return report
}

func (l *Lease) report(action Action) Report {
	return Report{JobID: l.Job.ID, LeaseToken: l.Token, Action: action}
}

// errorText returns a message that the server can store: short, valid UTF-8 and not empty.
func errorText(err error) string {
	if text := cut(fmt.Sprint(err), maxErrorBytes); text != "" {
		return text
	}
	return fmt.Sprintf("%T with no message", err)
}

// cut returns text as valid UTF-8 of at most limit bytes.
func cut(text string, limit int) string {
	const mark = "…"
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
	}
	return text
}
