package job

import (
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
)

// MaxListItems is the longest list that any request may hold. Most have a lower limit of their own.
const MaxListItems = 10_000

// List is an array in a request. Decoding stops at MaxListItems, since two bytes of JSON can
// stand for an item that takes hundreds.
type List[T any] []T

// Vetter is an item that can be refused as soon as it is decoded. Lists that nest need that, or
// each would still be filled with empty items.
type Vetter interface{ Vet() error }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *List[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*l = nil
	first, err := decoder.ReadToken()
	if err != nil || first.Kind() == jsontext.KindNull {
		return err
	}
	if first.Kind() != jsontext.KindBeginArray {
		return &json.SemanticError{JSONPointer: decoder.StackPointer(), GoType: reflect.TypeFor[List[T]]()}
	}
	*l = List[T]{}
	for decoder.PeekKind() != jsontext.KindEndArray {
		if len(*l) == MaxListItems {
			return &json.SemanticError{JSONPointer: decoder.StackPointer().Parent(), Err: fault.Invalidf(" is too long: no list may hold over %d items", MaxListItems)}
		}
		if len(*l) == cap(*l) {
			*l = slices.Grow(*l, 1+3*len(*l)) // append would copy a long list many more times
		}
		*l = (*l)[:len(*l)+1]
		item := &(*l)[len(*l)-1]
		if err := json.UnmarshalDecode(decoder, item); err != nil {
			return err
		}
		if v, ok := any(item).(Vetter); ok && v.Vet() != nil {
			return &json.SemanticError{JSONPointer: decoder.StackPointer(), Err: fault.Within(".", v.Vet())}
		}
	}
	if cap(*l) > 2*len(*l) { // lists that nest would multiply the waste
		*l = slices.Clone(*l)
	}
	_, err = decoder.ReadToken()
	return err
}
