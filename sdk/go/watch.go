package queueflow

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"

	"github.com/go-json-experiment/json"
)

// watch yields the states of the resource at path, up to a final one.
func watch[T any](ctx context.Context, t *transport, path string, same func(a, b *T) bool, final func(*T) bool) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		stream := eventStream[T]{api: t, path: path + "/events"}
		defer stream.close()

		for last := new(T); !final(last); {
			state, err := retry(ctx, t, true, func() (*T, error) { return stream.next(ctx) })
			if err != nil {
				yield(nil, cmp.Or(ctx.Err(), err))
				return
			}
			// A reopened stream starts by repeating the current state.
			if same(state, last) {
				continue
			}
			*last = *state
			if !yield(state, nil) {
				return
			}
		}
	}
}

// eventStream reads server-sent events that each hold a T, connecting when it needs to.
type eventStream[T any] struct {
	api   *transport
	path  string
	body  io.Closer
	lines *bufio.Reader // nil while there is no connection

	lastID       string // where to resume, on a stream that numbers its events
	hasConnected bool
}

func (s *eventStream[T]) next(ctx context.Context) (*T, error) {
	if s.lines != nil {
		// The server ends long streams by design, so a stream that has worked is reopened freely.
		if state, err := s.read(); !errors.Is(err, ErrUnavailable) {
			return state, err
		}
	}
	req := get(s.path)
	req.streams = true
	if s.lastID != "" {
		req.path += "?after=" + url.QueryEscape(s.lastID)
	}
	resp, err := s.api.open(ctx, req) //nolint:bodyclose // closed by s.close
	if err != nil {
		return nil, err
	}
	s.body, s.lines, s.hasConnected = resp.Body, bufio.NewReader(resp.Body), true
	return s.read()
}

// read returns the next status event, whose data is always one line. A frame
// counts only once it is whole, so resuming never skips one that was cut short.
func (s *eventStream[T]) read() (*T, error) {
	var id, event, data []byte
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			s.close()
			return nil, fmt.Errorf("%w: reading events: %w", ErrUnavailable, err)
		}
		line = bytes.TrimSpace(line)
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "id":
			id = bytes.TrimSpace(value)
		case "event":
			event = bytes.TrimSpace(value)
		case "data":
			data = value
		}
		if len(line) > 0 {
			continue
		}

		s.lastID = cmp.Or(string(id), s.lastID)
		if string(event) == "status" {
			state := new(T)
			if err := json.Unmarshal(data, state, wireJSON); err != nil {
				return nil, fmt.Errorf("queueflow: decoding an event: %w", err)
			}
			return state, nil
		}
		id, event, data = nil, nil, nil
	}
}

func (s *eventStream[T]) close() {
	if s.lines != nil {
		_ = s.body.Close()
		s.lines = nil
	}
}
