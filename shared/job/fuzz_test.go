package job

import (
	stdjson "encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace"
)

func membersByTheLibrary(t *testing.T, object Object) (members map[string]stdjson.RawMessage) {
	require.NoError(t, stdjson.Unmarshal(object, &members), "%s", object)
	return members
}

func FuzzMembers(f *testing.F) {
	f.Add(`{ "a" : [1, "}"], "\u0061":2,"\ud800":{"a":1e400} }`, "a", "\ufffd")
	f.Add(`{ }`, `"`, "")
	f.Fuzz(func(t *testing.T, text, set, removed string) {
		var value Object
		if json.Unmarshal([]byte(text), &value, Verbatim) != nil || !utf8.ValidString(set) || set == removed {
			return
		}
		object, err := CleanObject("object", value, MaxObjectBytes)
		if err != nil {
			return
		}
		want := membersByTheLibrary(t, object)
		require.Equal(t, len(want) == 0, IsEmpty(object))
		names := 0
		for name, value := range Members(LastWins(object)) {
			names++
			require.Equal(t, string(want[name]), string(value))
		}
		require.Len(t, want, names)

		want[set] = []byte("7")
		delete(want, removed)
		require.Equal(t, want, membersByTheLibrary(t, With(object, MemberOf(set, 7), Member{Name: removed})))
	})
}

func FuzzCleanText(f *testing.F) {
	f.Add("plain\ttext\n", uint8(40))
	f.Add("\x00\xff\x1b[2J日本語😀", uint8(14))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		isUnsafe := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }
		maxBytes := int(size) + len("…")
		clean := CleanText(text, maxBytes)
		require.True(t, len(clean) <= maxBytes && utf8.ValidString(clean) && !strings.ContainsFunc(clean, isUnsafe), "%q", clean)
		require.Equal(t, clean, CleanText(clean, maxBytes))
		if utf8.ValidString(text) && !strings.ContainsFunc(text, isUnsafe) {
			require.Equal(t, len(text) <= maxBytes, clean == text)
			require.True(t, strings.HasPrefix(text, strings.TrimSuffix(clean, "…")))
		}
	})
}

func FuzzTraceparent(f *testing.F) {
	f.Add("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	f.Add("00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01")
	f.Add("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01\n")
	f.Fuzz(func(t *testing.T, text string) {
		parts := strings.Split(text, "-")
		valid := len(parts) == 4 && parts[0] == "00" && len(parts[3]) == 2 && strings.Trim(parts[3], "0123456789abcdef") == ""
		if valid {
			_, traceErr := trace.TraceIDFromHex(parts[1])
			_, spanErr := trace.SpanIDFromHex(parts[2])
			valid = traceErr == nil && spanErr == nil
		}
		require.Equal(t, valid, IsTraceparent(text))
	})
}

// A time that is accepted can be written back, and one that the library reads means the same to us.
func FuzzTime(f *testing.F) {
	for _, text := range []string{"2030-01-31t09:00:00.5z", " 2030-01-31 09:00:00 05:30", "9999-12-31T23:59:59-00:01", "0000-12-31T23:59:59-23:59"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, again Time
		err := got.UnmarshalText([]byte(text))
		if want, libraryErr := time.Parse(time.RFC3339, text); libraryErr == nil {
			require.Equal(t, Writable(want), err == nil && want.Equal(*got.Std()))
		}
		if err == nil {
			require.NoError(t, json.Unmarshal(Encode(got), &again))
			require.Equal(t, got, again)
		}
	})
}
