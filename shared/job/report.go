package job

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
)

// MaxLeaseSecs is the longest term of a lease or of one extension.
const MaxLeaseSecs = 3600

// Action is what a worker reports about a job that it holds.
type Action string

// The actions of a Report.
const (
	Complete  Action = "complete"
	Fail      Action = "fail"
	Heartbeat Action = "heartbeat"
	Release   Action = "release"
)

// Reasons for a dead letter that a worker can cause. The other is max_attempts_exceeded.
const (
	NonRetryable    = "non_retryable"
	HandlerNotFound = "handler_not_found"
)

// Completion holds the fields of a complete report.
type Completion struct {
	Result Object `json:"result,omitzero"`
}

// Failure holds the fields of a fail report.
type Failure struct {
	Error          *string  `json:"error,omitzero" doc:"Required when failing. Cut to 8 KiB."`
	Retryable      *bool    `json:"retryable,omitzero" doc:"Default true."`
	Reason         string   `json:"reason,omitzero" enum:"handler_not_found" doc:"Fails the job for good, with this reason."`
	RetryAfterSecs *float64 `json:"retry_after_secs,omitzero" doc:"Replaces the backoff, this once."`
}

// Extension holds the fields of a heartbeat report.
type Extension struct {
	ExtendSecs *int `json:"extend_secs,omitzero" doc:"Required in a heartbeat. Clamped to 1..3600."`
}

// Report is a worker's word on one job.
type Report struct {
	JobID      string `json:"job_id"`
	LeaseToken string `json:"lease_token"`
	Action     Action `json:"action" enum:"complete,fail,heartbeat,release"`
	Completion
	Failure
	Extension
	DelaySecs *float64 `json:"delay_secs,omitzero" doc:"With release: how long the job sleeps. Default 0."`
}

// Clean checks the fields that the action uses, and normalises them in place.
func (r *Report) Clean() (err error) {
	switch {
	case r.JobID == "":
		return fault.Invalidf("job_id is required")
	case r.LeaseToken == "":
		return fault.Invalidf("lease_token is required")
	}
	switch r.Action {
	case Complete:
		r.Result, err = CleanObject("result", r.Result, MaxObjectBytes)
		return err
	case Fail:
		return r.Failure.clean()
	case Heartbeat:
		if r.ExtendSecs == nil {
			return fault.Invalidf("extend_secs is required")
		}
		*r.ExtendSecs = Clamp(*r.ExtendSecs, 1, MaxLeaseSecs)
		return nil
	case Release:
		return CheckRange("delay_secs", r.DelaySecs, 0, MaxDelaySecs)
	default:
		return fault.Invalidf("action must be complete, fail, heartbeat or release")
	}
}

func (f *Failure) clean() error {
	if f.Error == nil {
		return fault.Invalidf("error is required")
	}
	if f.Reason != "" && f.Reason != HandlerNotFound {
		return fault.Invalidf("reason must be %s or absent", HandlerNotFound)
	}
	*f.Error = CleanText(*f.Error, MaxErrorBytes)
	if f.Retryable != nil && !*f.Retryable {
		f.Reason = cmp.Or(f.Reason, NonRetryable)
	}
	return CheckRange("retry_after_secs", f.RetryAfterSecs, 0, MaxDelaySecs)
}

// Clamp returns the number in low..high that is nearest to n.
func Clamp(n, low, high int) int { return max(low, min(n, high)) }
