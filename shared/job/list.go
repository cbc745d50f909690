package job

import (
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
)

// MaxListItems is the longest list that any request may hold. Most have a lower limit of their own.
const MaxListItems = 10_000

// List is an array in a request. Decoding stops at MaxListItems, since two bytes of JSON can
// stand for an item that takes hundreds.
type List[T any] []T

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *List[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*l = nil
	first, err := decoder.ReadToken()
	if err != nil || first.Kind() == jsontext.KindNull {
		return err
	}
	at := decoder.StackPointer()
	if first.Kind() != jsontext.KindBeginArray {
		return &json.SemanticError{JSONPointer: at, GoType: reflect.TypeFor[List[T]]()}
	}
	for decoder.PeekKind() != jsontext.KindEndArray {
		if len(*l) == MaxListItems {
			return &json.SemanticError{JSONPointer: at, Err: fault.Invalidf("is too long: no list may hold over %d items", MaxListItems)}
		}
		*l = append(*l, *new(T))
		if err := json.UnmarshalDecode(decoder, &(*l)[len(*l)-1]); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}
