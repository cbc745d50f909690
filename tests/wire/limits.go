package wire

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"
)

// Reason is why a job is not running.
type Reason string

func (r Reason) known() bool {
	return oneOf(r, "scheduled", "backoff", "paused", "rate_limit", "concurrency", "key_busy",
		"no_worker", "waiting_turn", "running", "finished")
}

// Explanation says why a job is not running, and until when if that is known.
type Explanation struct {
	Reason Reason    `json:"reason"`
	Detail string    `json:"detail"`
	Until  time.Time `json:"until,omitempty"`
}

// Explain asks why a job is not running.
func (c Client) Explain(id string) Reply[Explanation] {
	return get[Explanation](c, jobPath(id)+"/explain")
}

// Settings reads a queue's settings.
func (c Client) Settings(queue string) Reply[Object] {
	return get[Object](c, queuePath(queue)+"/settings")
}

// PutSettings replaces a queue's settings.
func (c Client) PutSettings(queue string, settings any) Reply[Object] {
	return c.Send(http.MethodPut, Prefix+queuePath(queue)+"/settings", settings)
}

// Override reads the settings of one key.
func (c Client) Override(queue, key string) Reply[Object] { return get[Object](c, keyPath(queue, key)) }

// PutOverride replaces the settings of one key.
func (c Client) PutOverride(queue, key string, settings any) Reply[Object] {
	return c.Send(http.MethodPut, Prefix+keyPath(queue, key), settings)
}

// DeleteOverride returns a key to the settings of its queue.
func (c Client) DeleteOverride(queue, key string) Reply[None] {
	return call[None](c, http.MethodDelete, Prefix+keyPath(queue, key), nil, http.StatusNoContent)
}

// PauseUntil is [Client.Pause] with an end.
func (c Client) PauseUntil(queue string, until any) Reply[PauseState] {
	return post[PauseState](c, queuePath(queue)+"/pause", M{"until": until}, http.StatusOK)
}

func keyPath(queue, key string) string { return queuePath(queue) + "/keys/" + url.PathEscape(key) }

// Set replaces q's settings.
func (q Queue) Set(t testing.TB, settings M) {
	t.Helper()
	q.Tenant.PutSettings(q.Name, settings).OK(t)
}

// SetKey replaces the settings of one of q's keys.
func (q Queue) SetKey(t testing.TB, key string, settings M) {
	t.Helper()
	q.Tenant.PutOverride(q.Name, key, settings).OK(t)
}

// Rate is the setting that admits limit starts in any span.
func Rate(limit int, span time.Duration) M { return M{"limit": limit, "per_secs": span.Seconds()} }

// Key puts a job under the limits of a key.
func Key(key string) Config { return Config{"key": key} }

// Unique makes a job the only live one under a dedupe key.
func Unique(key string) M { return M{"dedupe": M{"key": key, "mode": "unique"}} }

// Throttle makes a job the only one created under a dedupe key for a span.
func Throttle(key string, span time.Duration) M {
	return M{"dedupe": M{"key": key, "mode": "throttle", "secs": span.Seconds()}}
}

// Debounce delays a job, in place of the one that waits under a dedupe key.
func Debounce(key string, delay time.Duration) M {
	return M{"dedupe": M{"key": key, "mode": "debounce", "secs": delay.Seconds()}}
}

// Key returns the job's key, or "" if it shows none.
func (j Job) Key() string {
	var metadata struct{ QueueFlow struct{ Key string } }
	_ = json.Unmarshal([]byte(j.Metadata), &metadata) // a key of another type is no key
	return metadata.QueueFlow.Key
}

// PerKey counts the leases of each key.
func (ls Leases) PerKey() map[string]int {
	counts := map[string]int{}
	for _, l := range ls {
		counts[l.Job.Key()]++
	}
	return counts
}

// Busiest returns the most leases that began within any one span, by the
// server's own record.
func (ls Leases) Busiest(span time.Duration) (most int) {
	starts := Map(ls, func(l Lease) time.Time { return l.Job.StartedAt })
	slices.SortFunc(starts, time.Time.Compare)
	for first, start := range starts {
		end, _ := slices.BinarySearchFunc(starts, start.Add(span), time.Time.Compare)
		most = max(most, end-first)
	}
	return most
}
