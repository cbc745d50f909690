package dashboard

import (
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/queueflow/queueflow/shared/job"
)

// helpers return plain text and never markup, so the templates escape all that users wrote.
var helpers = template.FuncMap{
	"asset":     func(name string) string { return link("assets", name) + "?v=" + assetVersion() },
	"link":      link,
	"list":      func(items ...any) []any { return items },
	"action":    newAction,
	"count":     count,
	"plural":    plural,
	"clip":      clip,
	"words":     func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"shortID":   func(id job.ID) string { return id.String()[28:] }, // ids start with the time, so their ends tell them apart
	"isSet":     func(id job.ID) bool { return id != job.ID{} },
	"join":      strings.Join,
	"ago":       ago,
	"utc":       func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"justAfter": justAfter,
	"took":      took,
	"secs":      func(n any) string { return span(time.Duration(asFloat(n) * float64(time.Second))) },
	"json":      highlight,
}

// link returns the address of a page or an action.
func link(segments ...any) string {
	path := root
	for _, segment := range segments {
		path += "/" + escapeSegment(fmt.Sprint(segment))
	}
	return path
}

// action is a button that posts to an address, at once or after a question.
type action struct{ Label, URL, Question, Consequence string }

func newAction(label, url string) action { return action{Label: label, URL: url} }

// Asking makes the action ask first.
func (a action) Asking(question, consequence string) action {
	a.Question, a.Consequence = question, consequence
	return a
}

// asFloat reads a number of any type, or a pointer to one.
func asFloat(n any) float64 {
	return reflect.Indirect(reflect.ValueOf(n)).Convert(reflect.TypeFor[float64]()).Float()
}

func count(n any) string { return humanize.Commaf(asFloat(n)) }

func plural(n any, noun string) string {
	if asFloat(n) != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func clip(most int, text string) string {
	if clipped := fmt.Sprintf("%.*s", most, text); clipped != text {
		return fmt.Sprintf("%.*s…", most-1, text)
	}
	return text
}

// ago says how far a time is from now, either way.
func ago(t time.Time) string {
	d := time.Since(t).Abs().Truncate(time.Second)
	if d > 10*time.Minute {
		d = d.Truncate(time.Minute)
	}
	switch {
	case d == 0:
		return "now"
	case t.After(time.Now()):
		return "in " + span(d)
	default:
		return span(d) + " ago"
	}
}

// took says how long something lasted, or has so far.
func took(start time.Time, end *time.Time) string {
	if end == nil {
		return span(max(0, time.Since(start)))
	}
	return span(end.Sub(start))
}

// span writes a duration to about three digits.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large time.Duration, largeName string, small time.Duration, smallName string) string {
		return strings.TrimSuffix(fmt.Sprintf("%d%s %d%s", d/large, largeName, d%large/small, smallName), " 0"+smallName)
	}
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Truncate(100 * time.Millisecond).String()
	case d < time.Hour:
		return two(time.Minute, "m", time.Second, "s")
	case d < day:
		return two(time.Hour, "h", time.Minute, "m")
	default:
		return two(day, "d", time.Hour, "h")
	}
}
