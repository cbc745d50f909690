package job

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

// MaxTags is how many tags a job or a workflow may have.
const MaxTags = 20

// Controls are the members of a config that existing replies have no field for.
type Controls struct {
	Key            *string `json:"key,omitzero" doc:"What per-key limits and FIFO apply to."`
	StartBy        *Time   `json:"start_by,omitzero" doc:"The job is cancelled if it has not started by then."`
	EnforceTimeout bool    `json:"enforce_timeout,omitzero" doc:"The server ends an attempt that outlasts timeout_secs."`
}

// Extras is all that a job has beyond the fields of Job. It is stored as JSON, and shown as
// metadata.queueflow.
type Extras struct {
	Controls
	Tags        []string `json:"tags,omitempty"`
	Dedupe      *Dedupe  `json:"dedupe,omitzero"`
	Traceparent string   `json:"traceparent,omitzero"`

	// InLine is where in its key's FIFO line the job stands, if not at the end. It is never shown.
	InLine *time.Time `json:"in_line,omitzero"`
}

// IsZero reports whether there is nothing to store.
func (e *Extras) IsZero() bool { return e.IsInert() && e.Traceparent == "" }

// IsInert reports whether nothing here bears on how the job runs or is found.
func (e *Extras) IsInert() bool {
	return e.Controls == Controls{} && len(e.Tags) == 0 && e.Dedupe == nil && e.InLine == nil
}

// WithExtras returns metadata as the API shows it. extras is their JSON, or nil.
func WithExtras(metadata, extras Object) Object {
	if IsEmpty(extras) {
		return metadata
	}
	return With(metadata, Member{ReservedKey, extras})
}

// Dedupe keeps jobs that share a key, on one tenant's queue, from piling up.
type Dedupe struct {
	Key  string   `json:"key"`
	Mode string   `json:"mode" enum:"unique,throttle,debounce" required:"false" doc:"Default unique."`
	Secs *float64 `json:"secs,omitzero" doc:"Required with throttle and debounce."`
}

func (d *Dedupe) clean(runAt *Time) error {
	if d == nil {
		return nil
	}
	d.Mode = cmp.Or(d.Mode, "unique")
	switch timed := d.Mode == "throttle" || d.Mode == "debounce"; {
	case !timed && d.Mode != "unique":
		return fault.Invalidf("dedupe.mode must be unique, throttle or debounce")
	case timed && (d.Secs == nil || *d.Secs <= 0):
		return fault.Invalidf("dedupe.secs is required with mode %s, and must be above 0", d.Mode)
	case !timed && d.Secs != nil:
		return fault.Invalidf("dedupe.secs does not apply to mode unique, which lasts as long as its job is live")
	case d.Mode == "debounce" && runAt != nil:
		return fault.Invalidf("run_at cannot go with dedupe mode debounce, which schedules the job itself")
	}
	return cmp.Or(CheckName("dedupe.key", d.Key), CheckRange("dedupe.secs", d.Secs, 0, MaxDelaySecs))
}

// CleanTags checks tags, and drops repeats.
func CleanTags(tags []string) (clean []string, err error) {
	if len(tags) > MaxTags {
		return nil, fault.Invalidf("tags holds %d tags; the limit is %d", len(tags), MaxTags)
	}
	for i, tag := range tags {
		if err := CheckName(fmt.Sprintf("tags[%d]", i), tag); err != nil {
			return nil, err
		}
		if !slices.Contains(clean, tag) {
			clean = append(clean, tag)
		}
	}
	return clean, nil
}

var traceparentForm = regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// IsTraceparent reports whether s is a W3C traceparent. An id of all zeros is not one.
func IsTraceparent(s string) bool {
	return traceparentForm.MatchString(s) && strings.Trim(s[3:35], "0") != "" && strings.Trim(s[36:52], "0") != ""
}

// CheckTraceparent accepts a W3C traceparent, or none.
func CheckTraceparent(s string) error {
	if s != "" && !IsTraceparent(s) {
		return fault.Invalidf("traceparent must be a W3C traceparent of version 00")
	}
	return nil
}
