package job

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
)

// Limits on users' JSON.
const (
	MaxObjectBytes   = 1 << 20
	MaxMetadataBytes = 64 << 10
	MaxDepth         = 128
)

// ReservedKey is the member of metadata under which QueueFlow shows its own additions.
const ReservedKey = "queueflow"

// Object is a user's JSON object. It is carried as the bytes that were sent, never decoded, so
// that big numbers and odd escapes come back unchanged.
type Object = jsontext.Value

// Any is a user's JSON value of any kind. Null counts as absent.
type Any struct{ jsontext.Value }

// IsZero reports whether the value is absent.
func (a Any) IsZero() bool { return len(a.Value) == 0 || a.Kind() == jsontext.KindNull }

// Empty is the object with no members.
var Empty = Object("{}")

// Verbatim are the JSON options under which every Object passes through unchanged.
var Verbatim = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// CleanObject checks a well-formed JSON value that has to be an object. Absent and null give Empty.
func CleanObject(field string, value Object, maxBytes int) (Object, error) {
	switch value.Kind() {
	case jsontext.KindInvalid, jsontext.KindNull:
		return Empty, nil
	case jsontext.KindBeginObject:
		return value, CheckValue(field, value, maxBytes)
	default:
		return nil, fault.Invalidf("%s must be a JSON object", field)
	}
}

// CheckValue applies the limits to a well-formed JSON value of any kind.
func CheckValue(field string, value jsontext.Value, maxBytes int) error {
	switch {
	case len(value) > maxBytes:
		return fault.Invalidf("%s is %d bytes; the limit is %d", field, len(value), maxBytes)
	case !utf8.Valid(value):
		return fault.Invalidf("%s is not valid UTF-8", field)
	case tooDeep(value):
		return fault.Invalidf("%s is nested too deeply; the depth limit is %d", field, MaxDepth)
	}
	return nil
}

func tooDeep(value jsontext.Value) bool {
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= MaxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), Verbatim)
	for decoder.StackDepth() <= MaxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// CleanMetadata checks a user's metadata. Absent and null give Empty.
func CleanMetadata(field string, value Object) (Object, error) {
	value, err := CleanObject(field, value, MaxMetadataBytes)
	if err != nil || IsEmpty(value) {
		return value, err
	}
	for name := range Members(value) {
		if name == ReservedKey {
			return nil, fault.Invalidf("%s.%s is reserved", field, ReservedKey)
		}
	}
	return value, nil
}

// IsEmpty reports whether an object is absent or has no members.
func IsEmpty(object Object) bool {
	return len(object) < 2 || len(bytes.TrimSpace(object[1:len(object)-1])) == 0
}
