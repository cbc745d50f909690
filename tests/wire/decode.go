package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Object is a free-form JSON object, kept as the text that arrived.
type Object string

// Value is any JSON but null, kept as the text that arrived.
type Value string

// enum is a string type with a closed set of values.
type enum interface{ known() bool }

// Decode reads JSON into the value that into points to. Every struct field is
// required unless its tag says omitempty; no other field, and no null outside
// an [Object], is allowed.
func Decode(data []byte, into any) error {
	if !utf8.Valid(data) || !json.Valid(data) {
		return errors.New("not valid JSON in UTF-8")
	}
	return decode(bytes.TrimSpace(data), reflect.ValueOf(into).Elem(), "$")
}

func decode(data []byte, v reflect.Value, path string) error {
	switch {
	case string(data) == "null":
		return fmt.Errorf("%s: null", path)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(data, v.Elem(), path)
	case v.Kind() == reflect.Slice:
		return decodeSlice(data, v, path)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		return decodeStruct(data, v, path)
	}
	if err := decodeLeaf(data, v.Addr().Interface()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func decodeSlice(data []byte, v reflect.Value, path string) error {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return fmt.Errorf("%s: not an array", path)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeStruct(data []byte, v reflect.Value, path string) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return fmt.Errorf("%s: not an object", path)
	}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if field.Anonymous {
			continue
		}
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		member, present := members[name]
		delete(members, name)
		if present {
			if err := decode(member, v.FieldByIndex(field.Index), path+"."+name); err != nil {
				return err
			}
		} else if option != "omitempty" {
			return fmt.Errorf("%s.%s: missing", path, name)
		}
	}
	for name := range members {
		return fmt.Errorf("%s.%s: unknown field", path, name)
	}
	return nil
}

func decodeLeaf(data []byte, into any) error {
	switch into := into.(type) {
	case *Object:
		if data[0] != '{' {
			return errors.New("not an object")
		}
		*into = Object(data)
		return nil
	case *Value:
		*into = Value(data)
		return nil
	case *time.Time:
		if !bytes.HasSuffix(data, []byte(`Z"`)) {
			return errors.New("not a time in UTC")
		}
	}
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	if value, ok := into.(enum); ok && !value.known() {
		return fmt.Errorf("unknown enum value %s", data)
	}
	return nil
}

func oneOf[T comparable](value T, values ...T) bool { return slices.Contains(values, value) }
