package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Stream is an open stream of server-sent events that each carry a T.
type Stream[T any] struct{ body *bufio.Reader }

// Watch opens a job's event stream, or ends the test. The stream is closed
// with the test.
func (c Client) Watch(t testing.TB, id string) Stream[Job] {
	t.Helper()
	return watch[Job](t, c, jobPath(id)+"/events")
}

// WatchWorkflow is [Client.Watch] for a workflow.
func (c Client) WatchWorkflow(t testing.TB, id string) Stream[WorkflowEvent] {
	t.Helper()
	return watch[WorkflowEvent](t, c, workflowPath(id)+"/events")
}

func watch[T any](t testing.TB, c Client, path string) Stream[T] {
	t.Helper()
	ctx, cancel := context.WithTimeout(c.context(), Patience)
	t.Cleanup(cancel)
	resp, err := c.open(ctx, http.MethodGet, Prefix+path, nil)
	if err != nil {
		t.Fatalf("watch %s: %v", path, err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	mediaType := Response{Header: resp.Header}.MediaType()
	if resp.StatusCode != http.StatusOK || mediaType != "text/event-stream" {
		t.Fatalf("watch %s: status %d with %q, want an event stream", path, resp.StatusCode, mediaType)
	}
	return Stream[T]{bufio.NewReader(resp.Body)}
}

// Next returns what the next frame carries, or ends the test.
func (s Stream[T]) Next(t testing.TB) T {
	t.Helper()
	event, err := s.read()
	if err != nil {
		t.Fatalf("next event: %v", err)
	}
	return event
}

// Ends ends the test unless the server closes the stream, cleanly and with no
// further frame.
func (s Stream[T]) Ends(t testing.TB) {
	t.Helper()
	if event, err := s.read(); !errors.Is(err, io.EOF) {
		t.Fatalf("want the end of the stream, got %+v and error %v", event, err)
	}
}

// read returns what the next frame carries.
func (s Stream[T]) read() (event T, err error) { return s.readAfter("") }

// readAfter is read for a frame that must begin with the lines in head.
func (s Stream[T]) readAfter(head string) (event T, err error) {
	frame, err := s.message()
	if err != nil {
		return event, err
	}
	data, ok := strings.CutPrefix(frame, head+"event: status\ndata: ")
	if !ok || strings.Contains(data, "\n") {
		return event, fmt.Errorf("malformed frame %.500q", frame)
	}
	err = Decode([]byte(data), &event)
	return event, err
}

// message returns the next frame that is not a comment.
func (s Stream[T]) message() (string, error) {
	for {
		if frame, err := s.frame(); err != nil || !strings.HasPrefix(frame, ":") {
			return frame, err
		}
	}
}

func (s Stream[T]) frame() (string, error) {
	var text string
	for !strings.HasSuffix(text, "\n\n") {
		line, err := s.body.ReadString('\n')
		text += line
		if errors.Is(err, io.EOF) && text != "" {
			return "", io.ErrUnexpectedEOF
		} else if err != nil {
			return "", err
		}
	}
	return strings.TrimSuffix(text, "\n\n"), nil
}
