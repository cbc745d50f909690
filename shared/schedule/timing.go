package schedule

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

const (
	maxExprBytes = 512
	maxInterval  = 366 * 24 * time.Hour
)

// Timing says when a schedule fires.
type Timing struct {
	crontab
	zone  *time.Location
	every time.Duration // if set, the others are unused
}

// ParseTiming reads an expression and the name of its zone.
func ParseTiming(expr, timezone string) (t Timing, err error) {
	if len(expr) > maxExprBytes {
		return t, fault.Invalidf("cron_expr is %d bytes; the limit is %d", len(expr), maxExprBytes)
	}
	switch words := wordsOf(expr); {
	case len(words) == 0:
		return t, fault.Invalidf("cron_expr is required and must not be blank")
	case words[0] == "@EVERY":
		t.every, err = parseInterval(words[1:])
	default:
		t.crontab, err = parseCrontab(words)
	}
	if err != nil {
		return t, fault.Invalidf("cron_expr is invalid: %v", err)
	}
	t.zone, err = loadZone(timezone)
	return t, err
}

var spacedCommas = strings.NewReplacer(" , ", ",", ", ", ",", " ,", ",")

// wordsOf splits at white space, but not within a list such as "MON, WED".
func wordsOf(expr string) []string {
	return strings.Fields(spacedCommas.Replace(strings.Join(strings.Fields(strings.ToUpper(expr)), " ")))
}

func parseInterval(words []string) (time.Duration, error) {
	every, err := time.ParseDuration(strings.ToLower(strings.Join(words, "")))
	if err != nil || every < time.Second || every > maxInterval || every%time.Second != 0 {
		return 0, errors.New("@every takes whole seconds from 1s to 8784h, in the units h, m and s, such as 90s or 1h30m")
	}
	return every, nil
}

// Next returns the first occurrence strictly after a time, if there is one. Intervals are counted
// from origin.
func (t *Timing) Next(origin, after time.Time) (time.Time, bool) {
	if t.every > 0 {
		elapsed := max(after.Sub(origin), 0)
		return origin.Add(elapsed.Truncate(t.every)).Add(t.every).UTC(), true
	}
	earliest := after.UTC().Truncate(time.Second).Add(time.Second)
	if t.periodic {
		return t.nextPeriodic(t.zone, earliest)
	}
	return t.nextFixed(t.zone, earliest)
}

// same reports whether two timings differ in no more than their spelling.
func (t *Timing) same(other *Timing) bool {
	if t.every > 0 || other.every > 0 {
		return t.every == other.every
	}
	return t.line == other.line && t.periodic == other.periodic && slices.Equal(t.years, other.years) &&
		t.zone.String() == other.zone.String()
}
