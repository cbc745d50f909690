package wire

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"testing"
	"time"
)

// Response is an HTTP response, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Reply is the outcome of a call whose success carries a T.
type Reply[T any] struct {
	Response

	call    string
	success int
	err     error // the call got no response, or one that the Spec forbids
}

// None is what a 204 carries.
type None struct{}

type errorBody struct {
	Error     string    `json:"error"`
	Timestamp time.Time `json:"timestamp"`
}

// Value returns what a successful call carried. Any other status is an error.
func (r Reply[T]) Value() (T, error) {
	var value T
	err := r.expect(r.success, &value)
	return value, err
}

// Refusal returns the message of a call that was refused with status. Any
// other status is an error.
func (r Reply[T]) Refusal(status int) (string, error) {
	var body errorBody
	err := r.expect(status, &body)
	return body.Error, err
}

// OK returns what a successful call carried, or ends the test.
func (r Reply[T]) OK(t testing.TB) T {
	t.Helper()
	value, err := r.Value()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// Refused ends the test unless the call was refused with status and a message
// that has all the mentions, in any case.
func (r Reply[T]) Refused(t testing.TB, status int, mentions ...string) {
	t.Helper()
	message, err := r.Refusal(status)
	if err != nil {
		t.Fatal(err)
	}
	for _, mention := range mentions {
		if !strings.Contains(strings.ToLower(message), strings.ToLower(mention)) {
			t.Fatalf("%s: error %.500q does not mention %q", r.call, message, mention)
		}
	}
}

func (r Reply[T]) expect(status int, into any) error {
	switch {
	case r.err != nil:
		return fmt.Errorf("%s: %w", r.call, r.err)
	case r.Status != status:
		return fmt.Errorf("%s: status %d, want %d: %.500s", r.call, r.Status, status, r.Body)
	case status == http.StatusNoContent:
		return nil
	}
	content, err := r.json()
	if err == nil {
		err = Decode(content, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w, in %.500s", r.call, err, r.Body)
	}
	return nil
}

// MediaType is the Content-Type without its parameters.
func (r Response) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

// json returns the body, unzipped, if it is declared to be JSON.
func (r Response) json() ([]byte, error) {
	if r.MediaType() != "application/json" {
		return nil, fmt.Errorf("header Content-Type is %q, not JSON", r.Header.Get("Content-Type"))
	}
	if r.Header.Get("Content-Encoding") != "gzip" {
		return r.Body, nil
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}
