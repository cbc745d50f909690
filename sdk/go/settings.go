package queueflow

import (
	"context"
	"net/url"
	"time"
)

// QueueSettings limit the tenant's part of a queue, exactly and across all
// workers. A field left at zero sets no limit.
type QueueSettings struct {
	Concurrency    int  `json:"concurrency,omitzero"` // most jobs running at once
	Rate           Rate `json:"rate,omitzero"`
	KeyConcurrency int  `json:"key_concurrency,omitzero"` // the same, for each [JobSpec.Key]
	KeyRate        Rate `json:"key_rate,omitzero"`
	FIFO           FIFO `json:"fifo,omitzero"`
	Events         bool `json:"events,omitzero"` // keep a feed for [Queues.Events]
}

// Rate admits at most Limit starts in any PerSecs.
type Rate struct {
	Limit   int     `json:"limit"`
	PerSecs float64 `json:"per_secs"`
}

// FIFO makes each key run one job at a time, in order of creation. Its value
// says what a job that fails for good does to its key.
type FIFO string

// The kinds of FIFO.
const (
	FIFOSkip FIFO = "skip" // the key moves on
	FIFOHold FIFO = "hold" // the key waits until the dead letter is replayed or deleted
)

// KeySettings override a queue's per-key settings for one key. At least one must be set.
type KeySettings struct {
	Concurrency int       `json:"concurrency,omitzero"`
	Rate        Rate      `json:"rate,omitzero"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
}

// Settings returns a queue's settings.
func (q *Queues) Settings(ctx context.Context, queue string) (QueueSettings, error) {
	return call[QueueSettings](ctx, q.api, get(resource("/queues", queue)+"/settings"))
}

// SetSettings replaces all of a queue's settings. They bind the jobs that already wait, too.
func (q *Queues) SetSettings(ctx context.Context, queue string, settings QueueSettings) error {
	return q.api.do(ctx, put(resource("/queues", queue)+"/settings", settings))
}

// KeySettings returns a key's override, or [ErrNotFound] if it has none.
func (q *Queues) KeySettings(ctx context.Context, queue, key string) (KeySettings, error) {
	return call[KeySettings](ctx, q.api, get(keyPath(queue, key)))
}

// SetKeySettings replaces a key's override.
func (q *Queues) SetKeySettings(ctx context.Context, queue, key string, settings KeySettings) error {
	return q.api.do(ctx, put(keyPath(queue, key), settings))
}

// DeleteKeySettings puts a key back under its queue's settings.
func (q *Queues) DeleteKeySettings(ctx context.Context, queue, key string) error {
	return q.api.do(ctx, remove(keyPath(queue, key)))
}

func keyPath(queue, key string) string {
	return resource("/queues", queue) + "/keys/" + url.PathEscape(key)
}
