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

// Watch yields the job as it stands and again whenever its status changes,
// until the status is final. A short-lived status may be missed. A broken
// stream is reopened; an error ends the sequence.
func (j *Jobs) Watch(ctx context.Context, id string) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		stream := jobStream{api: j.api, path: resource("/jobs", id) + "/events"}
		defer stream.close()

		for last := (Job{}); !last.Status.Final(); {
			job, err := retry(ctx, j.api, true, func() (*Job, error) { return stream.next(ctx) })
			if err != nil {
				yield(nil, cmp.Or(ctx.Err(), err))
				return
			}
			// A reopened stream starts by repeating the current state.
			if job.Status == last.Status && job.DeliveryCount == last.DeliveryCount {
				continue
			}
			last = *job
			if !yield(job, nil) {
				return
			}
		}
	}
}

// jobStream reads a job's server-sent events, connecting when it needs to.
type jobStream struct {
	api   *transport
	path  string
	body  io.Closer
	lines *bufio.Reader // nil while there is no connection
}

func (s *jobStream) next(ctx context.Context) (*Job, error) {
	if s.lines != nil {
		// The server ends long streams by design, so a stream that has worked is reopened freely.
		if job, err := s.read(); !errors.Is(err, ErrUnavailable) {
			return job, err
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
func (s *jobStream) read() (*Job, error) {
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
			job := new(Job)
			if err := json.Unmarshal(value, job, wireJSON); err != nil {
				return nil, fmt.Errorf("queueflow: decoding an event: %w", err)
			}
			return job, nil
		}
	}
}

func (s *jobStream) close() {
	if s.lines != nil {
		_ = s.body.Close()
		s.lines = nil
	}
}
