package queueflow

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// scanner reads the compact JSON that our server writes, several times faster
// than a general decoder. It gives up on anything else, white space included,
// and does not validate the values that it passes on raw.
type scanner struct {
	rest   []byte
	gaveUp bool
}

func (s *scanner) require(holds bool) {
	if !holds {
		s.rest, s.gaveUp = nil, true
	}
}

// take consumes c if it comes next.
func (s *scanner) take(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// items yields before each item between two brackets. The loop's body must consume it.
func (s *scanner) items(opening, closing byte) func(yield func() bool) {
	return func(yield func() bool) {
		s.require(s.take(opening))
		for first := true; !s.take(closing); first = false {
			if s.require(first || s.take(',')); s.gaveUp || !yield() {
				return
			}
		}
	}
}

// members yields the names in an object. The loop's body must consume each value.
func (s *scanner) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for range s.items('{', '}') {
			s.require(s.take('"'))
			// A name with an escape is cut short here, and then fails the test for its quote.
			end := 0
			for end < len(s.rest) && s.rest[end] != '"' && s.rest[end] != '\\' {
				end++
			}
			name := s.advance(end)
			if s.require(s.take('"') && s.take(':')); s.gaveUp || !yield(name) {
				return
			}
		}
	}
}

func (s *scanner) advance(n int) []byte {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

// raw consumes any value. The result is only a view of the input.
func (s *scanner) raw() []byte {
	depth := 0
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == '"':
			i = closingQuote(s.rest, i)
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return s.advance(i)
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && c <= ' ':
			s.require(false)
		}
	}
	s.require(false)
	return nil
}

// closingQuote returns where the string that opens at data[i] ends, or len(data).
func closingQuote(data []byte, i int) int {
	for {
		next := bytes.IndexByte(data[i+1:], '"')
		if next < 0 {
			return len(data)
		}
		i += 1 + next
		backslashes := 0
		for data[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// text consumes a string. If it equals likely, that is returned and nothing is allocated.
func (s *scanner) text(likely string) string {
	raw := s.raw()
	if len(raw) < 2 || raw[0] != '"' || bytes.IndexByte(raw, '\\') >= 0 || !utf8.Valid(raw) {
		var text string
		s.decode(raw, &text)
		return text
	}
	if text := raw[1 : len(raw)-1]; string(text) != likely {
		return string(text)
	}
	return likely
}

func (s *scanner) integer() int {
	n, err := strconv.Atoi(string(s.raw()))
	s.require(err == nil)
	return n
}

func (s *scanner) instant() (t time.Time) {
	s.require(t.UnmarshalJSON(s.raw()) == nil)
	return t
}

// decode leaves a value to the general decoder.
func (s *scanner) decode(raw []byte, into any) {
	s.require(json.Unmarshal(raw, into, wireJSON) == nil)
}

// otherMember leaves the current member to the general decoder, to store in a struct or ignore.
func (s *scanner) otherMember(name []byte, into any) {
	s.decode(slices.Concat([]byte(`{"`), name, []byte(`":`), s.raw(), []byte(`}`)), into)
}
