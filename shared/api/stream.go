package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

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
	return stream(s.api, c, s.watch, func(value T) ([]byte, bool) { return appendStatusFrame(nil, &value), s.isFinal(value) })
}

func appendStatusFrame(frames []byte, value any) []byte {
	return append(append(append(frames, "event: status\ndata: "...), job.Encode(value)...), "\n\n"...)
}

// stream sends what render makes of each value of a watch, until it says that one was the last.
func stream[T any](a *API, c *call, watch *store.Watch[T], render func(T) (frames []byte, last bool)) error {
	defer watch.Close()
	ctx, cancel, err := a.waitContext(c, cmp.Or(a.MaxStream, maxStreamDuration))
	if err != nil {
		return err
	}
	defer cancel()

	// Until the first frame is sent, an error can still be answered as one.
	value, changed, err := watch.Next(ctx)
	if err != nil {
		return err
	}
	c.w.Header().Set("Cache-Control", "no-cache")
	c.w.Header().Set("X-Accel-Buffering", "no")
	for sent := 0; err == nil; {
		frames, last := []byte(":\n\n"), false // a comment, which keeps the connection open
		if changed {
			frames, last = render(value)
		}
		if sent > 0 && a.MaxStreamBytes > 0 && sent+len(frames) > a.MaxStreamBytes {
			break
		}
		lasting := len(c.shares)
		noRoom := c.ReserveReply(len(frames))
		if noRoom != nil && sent == 0 {
			return noRoom
		}
		if sent += len(frames); noRoom != nil || !flush(c.w, frames) || last || ctx.Err() != nil {
			break
		}
		c.keepOnly(lasting)
		quiet, cancel := context.WithTimeout(ctx, keepAliveInterval)
		value, changed, err = watch.Next(quiet)
		cancel()
	}
	return nil // a stream can only end; the client reconnects and gets the error
}

// flush sends frames now, and reports whether the caller is still there.
func flush(w http.ResponseWriter, frames []byte) bool {
	if !send(w, frames) {
		return false
	}
	err := http.NewResponseController(w).Flush()
	return err == nil || errors.Is(err, http.ErrNotSupported)
}
