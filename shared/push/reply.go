package push

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

const (
	maxReplyBytes = job.MaxObjectBytes

	// A snooze is free, so without a floor "Retry-After: 0" would be a busy loop.
	minSnooze = time.Second
	maxSnooze = job.MaxDelaySecs * time.Second
)

// reply is an endpoint's answer.
type reply struct {
	status     int
	retryAfter string
	body       []byte // cut one byte past maxReplyBytes
}

// outcome is what a handler would return to have the same effect on the job.
func (r *reply) outcome() (job.Object, error) {
	switch {
	case r.status/100 == 2:
		return r.result()
	case r.status == http.StatusUnprocessableEntity:
		return nil, queueflow.Permanent(r.failure())
	case r.status == http.StatusTooManyRequests, r.status == http.StatusServiceUnavailable:
		if delay, ok := parseRetryAfter(r.retryAfter, time.Now()); ok {
			return nil, queueflow.Snooze(delay)
		}
	}
	return nil, r.failure()
}

func (r *reply) result() (job.Object, error) {
	value := jsontext.Value(bytes.TrimSpace(r.body))
	switch {
	case len(r.body) > maxReplyBytes:
		// The work is done, and a retry would only repeat it.
		return nil, queueflow.Permanent(errors.New("the endpoint's reply is over the limit of 1 MiB"))
	case len(value) == 0:
		return job.Empty, nil
	case !utf8.Valid(value) || !value.IsValid(job.Verbatim):
		return json.Marshal(map[string]string{"value": string(r.body)}, job.Verbatim)
	case value.Kind() != jsontext.KindBeginObject:
		return fmt.Appendf(nil, `{"value":%s}`, []byte(value)), nil
	default:
		return value, nil
	}
}

// failure quotes only a JSON body's "error", since error pages often repeat the URL.
func (r *reply) failure() error {
	message := strings.TrimSpace(fmt.Sprintf("the endpoint answered %d %s", r.status, http.StatusText(r.status)))
	var body struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(r.body, &body, job.Verbatim) == nil && body.Error != "" {
		message += ": " + body.Error
	}
	return errors.New(message)
}

// parseRetryAfter reads either form of the header: seconds, or a date.
func parseRetryAfter(header string, now time.Time) (delay time.Duration, ok bool) {
	if secs, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		delay = time.Duration(secs) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		delay = date.Sub(now)
	} else {
		return 0, false
	}
	return min(max(delay, minSnooze), maxSnooze), true
}
