package dashboard

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// maxShownBytes is as much of a JSON value as a page holds.
const maxShownBytes = 16 << 10

// listing is JSON laid out for reading.
type listing struct {
	Tokens []token
	Cut    bool
}

// token is a piece of a listing, and the CSS class that colours it.
type token struct{ Class, Text string }

var tokenForm = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[\w.+-]+|[^"\w.+-]+|"`)

func highlight(value jsontext.Value) listing {
	if len(value) <= maxShownBytes { // indenting a large, deep value would make it vast
		value = value.Clone()
		_ = value.Format(job.Verbatim, jsontext.WithIndent("  ")) // what cannot be laid out is shown as it is
	}
	l := listing{Cut: len(value) > maxShownBytes}
	text := strings.ToValidUTF8(string(value[:min(len(value), maxShownBytes)]), "")
	if l.Cut {
		l.Tokens = []token{{Text: text}}
		return l
	}
	for _, piece := range tokenForm.FindAllString(text, -1) {
		l.Tokens = append(l.Tokens, token{classOf(piece), piece})
	}
	return l
}

func classOf(piece string) string {
	switch {
	case strings.HasSuffix(piece, `":`):
		return "name"
	case piece[0] == '"':
		return "string"
	case strings.ContainsAny(piece[:1], "-0123456789tfn"):
		return "literal"
	default:
		return ""
	}
}
