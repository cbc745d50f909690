package workflow

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// reader walks a well-formed JSON value, which is why it drops errors.
type reader struct {
	*jsontext.Decoder
	input jsontext.Value
}

func newReader(value jsontext.Value) reader {
	return reader{jsontext.NewDecoder(bytes.NewBuffer(value), job.Verbatim), value}
}

// next consumes a value.
func (r reader) next() jsontext.Value { return job.NextValue(r.Decoder, r.input) }

// items enters an object or an array, and yields before each item. The loop's body must consume it.
func (r reader) items(yield func(index int) bool) {
	_, _ = r.ReadToken()
	for i := 0; r.more() && yield(i); i++ {
	}
	_, _ = r.ReadToken()
}

func (r reader) more() bool {
	kind := r.PeekKind()
	return kind != jsontext.KindEndObject && kind != jsontext.KindEndArray && kind != jsontext.KindInvalid
}

func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value) // a lone surrogate reads as U+FFFD
	return string(text)
}
