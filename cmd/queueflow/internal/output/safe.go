package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// isUnsafe reports whether a terminal would obey r rather than show it.
func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// safeLine spells out control characters.
func safeLine(text string) string { return escape(text, "", goEscape) }

// safeText is safeLine, but keeps lines and tabs.
func safeText(text string) string { return escape(text, "\n\t", goEscape) }

// safeJSON escapes the control characters that JSON lets stand. They occur only in strings, so
// the value stays the same.
func safeJSON(text []byte) string {
	return escape(string(text), "\n", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func escape(text, allowed string, spell func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if isUnsafe(r) && !strings.ContainsRune(allowed, r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
