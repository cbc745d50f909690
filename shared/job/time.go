package job

import (
	"errors"
	"strings"
	"time"
)

// Time is an instant in a request. It reads every form of RFC 3339, which Go's own type does not.
type Time time.Time

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	s := strings.ToUpper(strings.TrimSpace(string(text)))
	if date := len(time.DateOnly); len(s) > date && s[date] == ' ' {
		s = s[:date] + "T" + s[date+1:]
	}
	// A + that was typed into a URL arrives as a space.
	parsed, err := time.Parse(time.RFC3339, strings.Replace(s, " ", "+", 1))
	if err == nil && !Writable(parsed) {
		return errors.New("year out of range")
	}
	*t = Time(parsed.UTC())
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return time.Time(t).MarshalText() }

// Std converts an optional Time.
func (t *Time) Std() *time.Time { return (*time.Time)(t) }

// Writable reports whether RFC 3339 can write an instant in UTC.
func Writable(t time.Time) bool { return t.UTC().Year() >= 1 && t.UTC().Year() <= 9999 }
