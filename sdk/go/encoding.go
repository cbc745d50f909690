package queueflow

import (
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// The server's limits.
const (
	maxItems        = 1000 // jobs or reports in one request
	maxResultBytes  = 1 << 20
	maxRequestBytes = 2 << 20
	maxItemsBytes   = maxRequestBytes - 8<<10 // a request, less the envelope around its items

	maxProgressBytes = 16 << 10
	maxLogLines      = 1000
	maxLogLineBytes  = 1 << 10
	maxFollowUps     = 100
	maxDelay         = 30 * 24 * time.Hour
)

// wireJSON encodes the API's own messages. It is lenient because they carry
// other people's JSON, and one odd payload must not spoil a whole reply.
var wireJSON = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
)

// valueJSON encodes the application's values as encoding/json does, without
// the extra passes that change no meaning.
var valueJSON = json.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	json.Deterministic(false),
	jsontext.EscapeForHTML(false),
	jsontext.EscapeForJS(false),
)

// fitting returns how many of the leading items fit in one request. The first
// always counts, so that callers make progress.
func fitting[T any](items []T, size func(T) int) int {
	total := 0
	for i, item := range items {
		total += size(item)
		if i == maxItems || (i > 0 && total > maxItemsBytes) {
			return i
		}
	}
	return len(items)
}

// listBody joins items into a request body without parsing them again.
func listBody[Item ~[]byte](name string, items []Item) []byte {
	opening, closing := `{"`+name+`":[`, `]}`
	size := len(opening) + len(closing)
	for _, item := range items {
		size += len(item) + len(",")
	}
	body := append(make([]byte, 0, size), opening...)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	return append(body, closing...)
}

// wholeSeconds rounds away from zero, so that a short duration never turns into none.
func wholeSeconds(d time.Duration) int {
	return int(math.Copysign(math.Ceil(d.Abs().Seconds()), float64(d)))
}
