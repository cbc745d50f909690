package queueflow

import (
	"time"

	"github.com/go-json-experiment/json"
)

// Dedupe keeps jobs that share its key, on one queue, from piling up. Make one
// with [Unique], [Throttle] or [Debounce].
type Dedupe struct {
	Key  string  `json:"key"`
	Mode string  `json:"mode"`
	Secs float64 `json:"secs,omitzero"`
}

// Unique allows one unfinished job with the key. A repeat gets that job's id.
func Unique(key string) Dedupe {
	return Dedupe{Key: key, Mode: "unique"}
}

// Throttle allows one job with the key in each period. A repeat gets that job's id.
func Throttle(key string, period time.Duration) Dedupe {
	return Dedupe{Key: key, Mode: "throttle", Secs: period.Seconds()}
}

// Debounce runs the job after delay, and cancels the one with the key that was still waiting.
func Debounce(key string, delay time.Duration) Dedupe {
	return Dedupe{Key: key, Mode: "debounce", Secs: delay.Seconds()}
}

// Extras are the settings that the server shows in Metadata, under the key "queueflow".
type Extras struct {
	Key            string    `json:"key,omitzero"`
	Tags           []string  `json:"tags,omitzero"`
	Dedupe         Dedupe    `json:"dedupe,omitzero"`
	StartBy        time.Time `json:"start_by,omitzero"`
	EnforceTimeout bool      `json:"enforce_timeout,omitzero"`
	Traceparent    string    `json:"traceparent,omitzero"` // the producer's span, in W3C form
}

// Extras decodes the job's extras.
func (j *Job) Extras() Extras { return extrasIn(j.Metadata) }

// Extras decodes the workflow's extras: its tags and its trace.
func (w *Workflow) Extras() Extras { return extrasIn(w.Metadata) }

func extrasIn(metadata []byte) Extras {
	var reserved struct {
		Extras Extras `json:"queueflow"`
	}
	// Only the server writes under that key, so an error means that there is no metadata.
	_ = json.Unmarshal(metadata, &reserved, wireJSON)
	return reserved.Extras
}
