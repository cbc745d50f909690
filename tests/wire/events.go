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

// Stream is an open stream of one job's server-sent events.
type Stream struct{ body *bufio.Reader }

// Watch opens a job's event stream, or ends the test. The stream is closed
// with the test.
func (c Client) Watch(t testing.TB, id string) Stream {
	t.Helper()
	ctx, cancel := context.WithTimeout(c.context(), Patience)
	t.Cleanup(cancel)
	resp, err := c.open(ctx, http.MethodGet, Prefix+jobPath(id)+"/events", nil)
	if err != nil {
		t.Fatalf("watch job %s: %v", id, err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	mediaType := Response{Header: resp.Header}.MediaType()
	if resp.StatusCode != http.StatusOK || mediaType != "text/event-stream" {
		t.Fatalf("watch job %s: status %d with %q, want an event stream", id, resp.StatusCode, mediaType)
	}
	return Stream{bufio.NewReader(resp.Body)}
}

// Next returns the job in the next frame, or ends the test.
func (s Stream) Next(t testing.TB) Job {
	t.Helper()
	job, err := s.read()
	if err != nil {
		t.Fatalf("next event: %v", err)
	}
	return job
}

// Ends ends the test unless the server closes the stream, cleanly and with no
// further frame.
func (s Stream) Ends(t testing.TB) {
	t.Helper()
	if job, err := s.read(); !errors.Is(err, io.EOF) {
		t.Fatalf("want the end of the stream, got status %q and error %v", job.Status, err)
	}
}

// read returns the job in the next frame, passing over comments.
func (s Stream) read() (job Job, err error) {
	frame := ":"
	for strings.HasPrefix(frame, ":") {
		if frame, err = s.frame(); err != nil {
			return job, err
		}
	}
	data, ok := strings.CutPrefix(frame, "event: status\ndata: ")
	if !ok || strings.Contains(data, "\n") {
		return job, fmt.Errorf("malformed frame %.500q", frame)
	}
	err = Decode([]byte(data), &job)
	return job, err
}

func (s Stream) frame() (string, error) {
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
