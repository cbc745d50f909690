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
}

func (s *eventStream[T]) next(ctx context.Context) (*T, error) {
	if s.lines != nil {
		// The server ends long streams by design, so a stream that has worked is reopened freely.
		if state, err := s.read(); !errors.Is(err, ErrUnavailable) {
			return state, err
		}
	}
	resp, err := s.api.open(ctx, get(s.path)) //nolint:bodyclose // closed by s.close
	if err != nil {
		return nil, err
	}
	s.body, s.lines = resp.Body, bufio.NewReader(resp.Body)
	return s.read()
}

// read returns the next status event, whose data is always one line.
func (s *eventStream[T]) read() (*T, error) {
	isStatus := false
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			s.close()
			return nil, fmt.Errorf("%w: reading events: %w", ErrUnavailable, err)
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case string(field) == "event":
			isStatus = string(bytes.TrimSpace(value)) == "status"
		case string(field) == "data" && isStatus:
			state := new(T)
			if err := json.Unmarshal(value, state, wireJSON); err != nil {
				return nil, fmt.Errorf("queueflow: decoding an event: %w", err)
			}
			return state, nil
		}
	}
}

func (s *eventStream[T]) close() {
	if s.lines != nil {
		_ = s.body.Close()
		s.lines = nil
	}
}
