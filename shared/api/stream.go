package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

const (
	eventStreamType   = "text/event-stream"
	maxStreamDuration = 15 * time.Minute
	keepAliveInterval = 15 * time.Second
)

// statusStream is a reply of server-sent events: the current value, then each change up to a final one.
type statusStream[T any] struct {
	api     *API
	watch   *store.Watch[T]
	isFinal func(T) bool
}

func (statusStream[T]) contentType() string { return eventStreamType }

func (statusStream[T]) frameType() reflect.Type { return reflect.TypeFor[T]() }

func (s statusStream[T]) write(c *call) error {
	defer s.watch.Close()
	ctx, cancel := s.api.waitContext(c, maxStreamDuration)
	defer cancel()

	// Until the first frame is sent, an error can still be answered as one.
	value, changed, err := s.watch.Next(ctx)
	if err != nil {
		return err
	}
	events := openEvents(c)
	for err == nil && events.sendIf(changed, value) && ctx.Err() == nil && (!changed || !s.isFinal(value)) {
		quiet, cancel := context.WithTimeout(ctx, keepAliveInterval)
		value, changed, err = s.watch.Next(quiet)
		cancel()
	}
	return nil //nolint:nilerr // a stream can only end; the client reconnects and gets the error
}

// eventWriter writes server-sent events. Its methods report whether the caller is still there.
type eventWriter struct{ w http.ResponseWriter }

func openEvents(c *call) eventWriter {
	c.w.Header().Set("Cache-Control", "no-cache")
	c.w.Header().Set("X-Accel-Buffering", "no")
	return eventWriter{c.w}
}

// sendIf sends a status event, or else a comment that keeps the connection open.
func (e eventWriter) sendIf(changed bool, value any) bool {
	if !changed {
		return e.flush([]byte(":\n\n"))
	}
	data, err := json.Marshal(value, job.Verbatim)
	return err == nil && e.flush(append(append([]byte("event: status\ndata: "), data...), "\n\n"...))
}

func (e eventWriter) flush(frame []byte) bool {
	if !send(e.w, frame) {
		return false
	}
	err := http.NewResponseController(e.w).Flush()
	return err == nil || errors.Is(err, http.ErrNotSupported)
}
