package api

import (
	"encoding"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/queueflow/queueflow/shared/fault"
)

// DecodeQuery fills a struct from the parameters that have its fields' JSON names. Unknown and
// empty parameters are ignored.
func DecodeQuery(rawQuery string, into any) error {
	params, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fault.Invalidf("the query string is malformed: %v", err)
	}
	target := reflect.ValueOf(into).Elem()
	for name, field := range jsonFields(target.Type()) {
		if text := params.Get(name); text != "" && parseInto(target.FieldByIndex(field.Index), text) != nil {
			return fault.Invalidf("%s must be %s", name, expected(field.Type))
		}
	}
	return nil
}

func parseInto(field reflect.Value, text string) (err error) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch target := field.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	case *int:
		*target, err = strconv.Atoi(strings.TrimSpace(text))
	case *bool:
		*target, err = strconv.ParseBool(text)
	default:
		field.SetString(text)
	}
	return err
}
