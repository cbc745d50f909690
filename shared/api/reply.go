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

func writeJSON(w http.ResponseWriter, status int, value any) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if hot, ok := value.(interface{ appendJSON([]byte) []byte }); ok {
		buffer.Write(hot.appendJSON(buffer.AvailableBuffer()))
	} else if err := json.MarshalWrite(buffer, value, job.Verbatim); err != nil {
		return err
	}
	buffer.WriteByte('\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	w.WriteHeader(status)
	send(w, buffer.Bytes())
	return nil
}

// send writes to the caller, and reports whether it is still there.
func send(w http.ResponseWriter, data []byte) bool {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // not every front end has deadlines
	_, err := w.Write(data)
	_ = control.SetWriteDeadline(time.Time{})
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
	_ = writeJSON(w, status, errorBody{message, time.Now().UTC()}) // always encodes
}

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
			slog.Warn("request refused", "route", route, "error", cause)
		}
	default:
	}
	return statuses[kind], message
}
