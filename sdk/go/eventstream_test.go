package queueflow

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func streamOf(text string) *eventStream[string] {
	return &eventStream[string]{body: io.NopCloser(nil), lines: bufio.NewReader(strings.NewReader(text))}
}

// However a stream is cut short, it yields the frames that were whole, and resumes after the last of them.
func FuzzEventStream(f *testing.F) {
	f.Add("a:b|\n\ndata: c|", uint16(60), false)
	f.Add("id: 7\nevent: status\ndata: {\n\n|é", uint16(1000), true)
	f.Fuzz(func(t *testing.T, texts string, cut uint16, crlf bool) {
		for garbage := streamOf(texts); garbage.lines != nil; {
			_, _ = garbage.read() // it need only come to an end
		}
		var sent string
		var whole []string
		for i, text := range strings.Split(strings.ToValidUTF8(texts, ""), "|") {
			data, _ := json.Marshal(text)
			frame := fmt.Sprintf(":\n\nid: %d\nevent: status\ndata: %s\n\n", i+1, data)
			if crlf {
				frame = strings.ReplaceAll(frame, "\n", "\r\n")
			}
			if sent += frame; len(sent) <= int(cut) {
				whole = append(whole, text)
			}
		}
		stream, lastID := streamOf(sent[:min(len(sent), int(cut))]), ""
		for i, want := range whole {
			if got, err := stream.read(); err != nil || *got != want {
				t.Fatalf("frame %d: got %v, %v; want %q", i, got, err, want)
			}
			lastID = fmt.Sprint(i + 1)
		}
		if _, err := stream.read(); !errors.Is(err, ErrUnavailable) || stream.lastID != lastID {
			t.Fatalf("ended with %v after id %q, want id %q", err, stream.lastID, lastID)
		}
	})
}
