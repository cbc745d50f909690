package api

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// writeTimeout frees a reply's memory when its reader has stopped reading.
const writeTimeout = 30 * time.Second

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrowBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func returnBuffer(buffer *bytes.Buffer) {
	buffer.Reset()
	buffers.Put(buffer)
}

func encodeJSON(buffer *bytes.Buffer, value any) (err error) {
	if hot, ok := value.(interface{ appendJSON([]byte) []byte }); ok {
		buffer.Write(hot.appendJSON(buffer.AvailableBuffer()))
	} else {
		err = json.MarshalWrite(buffer, value, job.Verbatim)
	}
	buffer.WriteByte('\n')
	return err
}

func sendJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	send(w, body)
}

// send writes to the caller, and reports whether it is still there. The deadline stays, for the
// bytes that are still in a buffer.
func send(w http.ResponseWriter, data []byte) bool {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // not every front end has deadlines
	_, err := w.Write(data)
	return err == nil
}

// content is a reply whose bytes are ready.
type content []byte

func (body content) write(c *call) error {
	send(c.w, body)
	return nil
}

type errorBody struct {
	Error     string    `json:"error"`
	Timestamp time.Time `json:"timestamp"`
}

// Refuse answers with the API's error body.
func Refuse(w http.ResponseWriter, status int, message string) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	sendJSON(w, status, append(job.Encode(errorBody{message, time.Now().UTC()}), '\n'))
}

// An outage or an overload refuses thousands of requests a second.
var refusalLog = rate.Sometimes{Interval: time.Second}

var statuses = map[fault.Kind]int{
	fault.Internal:        http.StatusInternalServerError,
	fault.Invalid:         http.StatusBadRequest,
	fault.InvalidWorkflow: http.StatusBadRequest,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Unauthorized:    http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

func fail(c *call, rt *route, err error) {
	status, message := Disclose(c, rt.name, err)
	if status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	Refuse(c.w, status, message)
}

// Disclose returns what the caller of a route may be told of an error, and logs the rest.
func Disclose(ctx context.Context, route string, err error) (status int, message string) {
	kind, message := fault.KindOf(err), err.Error()
	switch kind {
	case fault.Internal:
		slog.Error("request failed", "route", route, "error", err)
		message = "internal server error"
	case fault.Unavailable:
		if cause := errors.Unwrap(err); cause != nil && ctx.Err() == nil {
			refusalLog.Do(func() { slog.Warn("request refused", "route", route, "error", cause) })
		}
	default:
	}
	return statuses[kind], message
}
