package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

// moment is a flag that takes a time, or a distance from now.
type moment struct {
	at    time.Time
	typed string
}

// In a future, a distance counts forwards; in a past, backwards.
type (
	future struct{ moment }
	past   struct{ moment }
)

func (f *future) UnmarshalText(text []byte) error { return f.read(string(text), +1) }
func (p *past) UnmarshalText(text []byte) error   { return p.read(string(text), -1) }

// MarshalText returns what was typed, which unlike the time is the same in every run.
func (m moment) MarshalText() ([]byte, error) { return []byte(m.typed), nil }

func (m *moment) read(text string, direction time.Duration) error {
	var at job.Time
	if distance, err := parseDuration(text); err == nil {
		at = job.Time(time.Now().Add(direction * distance))
	} else if at.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%q is neither a time with a zone, such as 2030-01-31T09:00:00Z, nor a duration, such as 90s, 2h or 7d", text)
	}
	m.at, m.typed = time.Time(at), text
	return nil
}

// parseDuration adds days to Go's units, and refuses a negative duration.
func parseDuration(text string) (time.Duration, error) {
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		count, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(count) * 24 * time.Hour, err
	}
	duration, err := time.ParseDuration(text)
	if duration < 0 {
		err = errors.New("negative")
	}
	return duration, err
}

// object is a flag that takes a JSON object, or @ and the path of a file that holds one.
type object jsontext.Value

func (o *object) UnmarshalText(text []byte) (err error) {
	var value jsontext.Value
	if path, isFile := strings.CutPrefix(string(text), "@"); isFile {
		value, err = input.ReadJSON(path)
	} else {
		value, _, err = input.Compact(nil, text)
	}
	if err == nil && value.Kind() != jsontext.KindBeginObject {
		err = errors.New(`must be a JSON object, such as {"value": 1}`)
	}
	*o = object(value)
	return err
}

// value returns nil for a flag that was not given.
func (o object) value() any {
	if o == nil {
		return nil
	}
	return jsontext.Value(o)
}

// rate is a flag such as 100/1m or 5/s. Zero is no limit.
type rate queueflow.Rate

func (r *rate) UnmarshalText(text []byte) error {
	if string(text) == "0" {
		return nil
	}
	count, per, _ := strings.Cut(string(text), "/")
	if len(per) == 1 {
		per = "1" + per
	}
	limit, countErr := strconv.Atoi(count)
	period, periodErr := parseDuration(per)
	if countErr != nil || periodErr != nil {
		return fmt.Errorf("%q is not a rate, such as 100/1m or 5/s", text)
	}
	*r = rate{Limit: limit, PerSecs: period.Seconds()}
	return nil
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

// orZero reads an optional flag.
func orZero[T any](flag *T) (value T) {
	update(&value, flag)
	return value
}

// update changes a setting only if its flag was given.
func update[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}
