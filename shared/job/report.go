package job

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
)

// Limits on reports.
const (
	MaxLeaseSecs = 3600 // the term of a lease, or of one extension
	MaxLogLines  = 1000 // in one heartbeat, and kept for one job

	maxLogLineBytes  = 1 << 10
	maxProgressBytes = 16 << 10
	maxFollowUps     = 100
)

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
	Result  Object         `json:"result,omitzero"`
	Enqueue List[FollowUp] `json:"enqueue,omitzero" maxItems:"100" doc:"Jobs to create, for the job's tenant, in the same commit."`

	FollowUps []Draft `json:"-"` // made from Enqueue by Clean, with no tenant yet
}

// FollowUp is a job that is created with another's completion.
type FollowUp struct{ CreateJob }

// UnmarshalJSONFrom refuses unknown fields as any create does, though the report around it does not.
func (f *FollowUp) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return json.UnmarshalDecode(decoder, &f.CreateJob, json.RejectUnknownMembers(true))
}

// Vet implements Vetter.
func (f *FollowUp) Vet() error { return CheckName("task_name", f.Task) }

// Failure holds the fields of a fail report.
type Failure struct {
	Error          *string  `json:"error,omitzero" doc:"Required when failing. Cut to 8 KiB."`
	Retryable      *bool    `json:"retryable,omitzero" doc:"Default true."`
	Reason         string   `json:"reason,omitzero" enum:"handler_not_found" doc:"Fails the job for good, with this reason."`
	RetryAfterSecs *float64 `json:"retry_after_secs,omitzero" doc:"Replaces the backoff, this once."`
}

// Extension holds the fields of a heartbeat report.
type Extension struct {
	ExtendSecs *int         `json:"extend_secs,omitzero" doc:"Required in a heartbeat. Clamped to 1..3600."`
	Progress   Any          `json:"progress,omitzero" doc:"Any JSON, up to 16 KiB."`
	Logs       List[string] `json:"logs,omitzero" maxItems:"1000" doc:"Lines, each cut to 1 KiB."`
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
func (r *Report) Clean(defaultQueue string) error {
	switch {
	case r.JobID == "":
		return fault.Invalidf("job_id is required")
	case r.LeaseToken == "":
		return fault.Invalidf("lease_token is required")
	}
	switch r.Action {
	case Complete:
		return r.Completion.clean(defaultQueue)
	case Fail:
		return r.Failure.clean()
	case Heartbeat:
		return r.Extension.clean()
	case Release:
		return CheckRange("delay_secs", r.DelaySecs, 0, MaxDelaySecs)
	default:
		return fault.Invalidf("action must be complete, fail, heartbeat or release")
	}
}

func (c *Completion) clean(defaultQueue string) (err error) {
	if len(c.Enqueue) > maxFollowUps {
		return fault.Invalidf("enqueue holds %d jobs; the limit is %d", len(c.Enqueue), maxFollowUps)
	}
	for i := range c.Enqueue {
		draft, err := c.Enqueue[i].Draft("", defaultQueue)
		if err != nil {
			return fault.Within(fmt.Sprintf("enqueue[%d].", i), err)
		}
		c.FollowUps = append(c.FollowUps, draft)
	}
	c.Result, err = CleanObject("result", c.Result, MaxObjectBytes)
	return err
}

func (e *Extension) clean() error {
	if e.ExtendSecs == nil {
		return fault.Invalidf("extend_secs is required")
	}
	if len(e.Logs) > MaxLogLines {
		return fault.Invalidf("logs holds %d lines; the limit is %d", len(e.Logs), MaxLogLines)
	}
	*e.ExtendSecs = Clamp(*e.ExtendSecs, 1, MaxLeaseSecs)
	for i, line := range e.Logs {
		e.Logs[i] = CleanText(line, maxLogLineBytes)
	}
	return CheckValue("progress", e.Progress.Value, maxProgressBytes)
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
