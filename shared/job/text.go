package job

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/queueflow/queueflow/shared/fault"
)

// Limits on text, in bytes.
const (
	MaxNameBytes  = 255
	MaxQueueBytes = 128
	MaxErrorBytes = 8 << 10
)

// CheckName applies the rules that every name and key shares.
func CheckName(field, name string) error { return checkName(field, name, MaxNameBytes) }

// CheckQueue applies the rules for a queue's name.
func CheckQueue(field, name string) error {
	if err := checkName(field, name, MaxQueueBytes); err != nil {
		return err
	}
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return fault.Invalidf("%s must not contain spaces", field)
	}
	return CheckPathName(field, name)
}

// CheckPathName applies the rules for a name that will be a segment of a URL's path.
func CheckPathName(field, name string) error {
	if name == "/" || name == "." || name == ".." {
		return fault.Invalidf("%s must not be %q, which a URL cannot hold", field, name)
	}
	return CheckName(field, name)
}

func checkName(field, name string, maxBytes int) error {
	if len(name) > maxBytes {
		return fault.Invalidf("%s is %d bytes; the limit is %d", field, len(name), maxBytes)
	}
	if strings.TrimSpace(name) == "" {
		return fault.Invalidf("%s is required and must not be blank", field)
	}
	for _, r := range name {
		// The JSON decoder has already turned bad bytes and lone surrogates into RuneError.
		if r == utf8.RuneError {
			return fault.Invalidf("%s is not valid UTF-8", field)
		}
		if unicode.IsControl(r) {
			return fault.Invalidf("%s must not contain control characters", field)
		}
	}
	return nil
}

// CleanIdempotencyKey trims an idempotency key and checks it. A blank key is no key.
func CleanIdempotencyKey(field, key string) (string, error) {
	if key = strings.TrimSpace(key); key == "" {
		return "", nil
	}
	return key, CheckName(field, key)
}

// CleanText makes any text of a worker's storable and safe to print, and cuts it to maxBytes.
// A report must never be refused over its wording.
func CleanText(text string, maxBytes int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, text[:min(len(text), maxBytes+utf8.UTFMax)])
	if len(text) <= maxBytes {
		return text
	}
	const ellipsis = "…"
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}
