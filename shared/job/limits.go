package job

import (
	"cmp"
	"math"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

// QueueSettings are the limits on one tenant's part of a queue. What is left out is not limited.
type QueueSettings struct {
	Concurrency    *int32  `json:"concurrency,omitzero" minimum:"1" doc:"Most jobs running at once."`
	Rate           *Rate   `json:"rate,omitzero"`
	KeyConcurrency *int32  `json:"key_concurrency,omitzero" minimum:"1" doc:"Most jobs of one key running at once."`
	KeyRate        *Rate   `json:"key_rate,omitzero"`
	FIFO           *string `json:"fifo,omitzero" enum:"skip,hold" doc:"Run each key's jobs one at a time, in order. A dead job frees its key (skip) or blocks it (hold)."`
	Events         bool    `json:"events,omitzero" doc:"Keep a feed of every change of status."`
}

// Rate admits at most Limit starts in any PerSecs.
type Rate struct {
	Limit   int32   `json:"limit" minimum:"1"`
	PerSecs float64 `json:"per_secs" minimum:"0.001" maximum:"2592000"`
}

// KeySettings override a queue's per-key settings for one key.
type KeySettings struct {
	Concurrency *int32 `json:"concurrency,omitzero" minimum:"1"`
	Rate        *Rate  `json:"rate,omitzero"`
	PausedUntil *Time  `json:"paused_until,omitzero"`
}

// Check refuses settings that make no sense.
func (s *QueueSettings) Check() error {
	switch {
	case s.FIFO != nil && *s.FIFO != "skip" && *s.FIFO != "hold":
		return fault.Invalidf("fifo must be skip or hold")
	case s.FIFO != nil && s.KeyConcurrency != nil && *s.KeyConcurrency > 1:
		return fault.Invalidf("key_concurrency cannot be above 1 with fifo, which runs a key's jobs one at a time")
	}
	return cmp.Or(checkConcurrency("concurrency", s.Concurrency), s.Rate.check("rate"),
		checkConcurrency("key_concurrency", s.KeyConcurrency), s.KeyRate.check("key_rate"))
}

// Check refuses settings that make no sense.
func (s *KeySettings) Check() error {
	if *s == (KeySettings{}) {
		return fault.Invalidf("give at least one of concurrency, rate and paused_until, or DELETE the override")
	}
	return cmp.Or(checkConcurrency("concurrency", s.Concurrency), s.Rate.check("rate"))
}

func checkConcurrency(field string, n *int32) error {
	if n != nil && *n < 1 {
		return fault.Invalidf("%s must be at least 1; to run nothing, pause instead", field)
	}
	return nil
}

func (r *Rate) check(field string) error {
	if r == nil {
		return nil
	}
	if r.PerSecs < 0.001 || r.PerSecs > MaxDelaySecs {
		return fault.Invalidf("%s.per_secs must be between 0.001 and %d", field, MaxDelaySecs)
	}
	return CheckRange(field+".limit", &r.Limit, 1, math.MaxInt32)
}

// Explanation says why a job is not running, and until when if that is known.
type Explanation struct {
	Reason string     `json:"reason" enum:"scheduled,backoff,paused,rate_limit,concurrency,key_busy,no_worker,waiting_turn,running,finished"`
	Detail string     `json:"detail"`
	Until  *time.Time `json:"until,omitzero"`
}
