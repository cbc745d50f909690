package queueflow

import (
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

	Result jsontext.Value `json:"result,omitzero"` // complete; nil means {}

	Error          string   `json:"error,omitzero"`            // fail
	Retryable      *bool    `json:"retryable,omitzero"`        // fail; nil means true
	Reason         Reason   `json:"reason,omitzero"`           // fail; only ReasonHandlerNotFound
	RetryAfterSecs *float64 `json:"retry_after_secs,omitzero"` // fail; nil means the job's backoff

	ExtendSecs int     `json:"extend_secs,omitzero"` // heartbeat
	DelaySecs  float64 `json:"delay_secs,omitzero"`  // release
}

// size is an upper bound on the report's length as JSON.
func (r *Report) size() int {
	const namesAndNumbers, worstEscape = 192, len(`\u0000`)
	return namesAndNumbers + len(r.JobID) + len(r.LeaseToken) + len(r.Result) + worstEscape*len(r.Error)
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
// [Permanent]. The message is cut to 8 KiB.
func (l *Lease) Failed(cause error) Report {
	report := l.report(ActionFail)
	report.Error = errorText(cause)
	if isPermanent(cause) {
		report.Retryable = new(false)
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
	const cutMark = "…"
	text := strings.ToValidUTF8(fmt.Sprint(err), "\uFFFD")
	switch {
	case text == "":
		return fmt.Sprintf("%T with no message", err)
	case len(text) > maxErrorBytes:
		return strings.ToValidUTF8(text[:maxErrorBytes-len(cutMark)], "") + cutMark
	default:
		return text
	}
}
