package api

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// wordJSONError turns a JSON decoding error into one that names the field and the cause in the API's
// terms. whole is what to call the top-level value.
func wordJSONError(err error, whole string) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(e.Err, io.ErrUnexpectedEOF) {
			return fault.Invalidf("%s is not valid JSON: it ends too early", whole)
		}
		if strings.Count(string(e.JSONPointer), "/") > job.MaxDepth {
			return fault.Invalidf("%s is nested too deeply; the depth limit is %d", fieldPath(e.JSONPointer), job.MaxDepth)
		}
		return fault.Invalidf("%s is not valid JSON at byte %d: %v", whole, e.ByteOffset, e.Err)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := cmp.Or(fieldPath(e.JSONPointer), whole)
	if errors.Is(e.Err, json.ErrUnknownName) {
		return fault.Invalidf("%s is not a known field; did you mean %s?", field, nearestField(e.GoType, e.JSONPointer.LastToken()))
	}
	if fault.KindOf(e.Err) == fault.Invalid {
		return fault.Within(field, e.Err) // a job.List has worded the rest
	}
	return fault.Invalidf("%s must be %s", field, expected(e.GoType))
}

// fieldPath writes /jobs/2/config as jobs[2].config.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil && path.Len() > 0 {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return job.CleanText(strings.TrimPrefix(path.String(), "."), 120)
}

func expected(t reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[job.Time]() {
		return "an RFC 3339 time with a zone, such as 2030-01-31T09:00:00Z, within the years 1 to 9999"
	}
	if t == reflect.TypeFor[job.ID]() {
		return "a UUID"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("an integer that fits %d bits", t.Bits())
	case reflect.Float64:
		return "a finite number"
	case reflect.Slice:
		return "an array"
	default:
		return "a JSON object"
	}
}

// jsonFields yields a struct's fields by their JSON names, those of embedded structs included.
func jsonFields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && !yield(name, field) {
				return
			}
		}
	}
}

// nearestField suggests what a mistyped name stands for. It looks one level down as well, since a
// right name in the wrong place is as common as a wrong one.
func nearestField(t reflect.Type, typed string) string {
	typed = strings.ToLower(typed[:min(len(typed), 64)])
	var names []string
	for name := range jsonFields(t) {
		names = append(names, name)
	}
	for name, field := range jsonFields(t) {
		if field.Type.Kind() != reflect.Struct {
			continue
		}
		for inner := range jsonFields(field.Type) {
			if inner == typed {
				return name + "." + inner
			}
		}
	}
	distance := func(name string) int {
		if strings.HasPrefix(name, typed) {
			return 0
		}
		return editDistance(typed, name)
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for k := range row {
		row[k] = k
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for k := range len(b) {
			if a[i] != b[k] {
				diagonal++
			}
			diagonal, row[k+1] = row[k+1], min(diagonal, row[k]+1, row[k+1]+1)
		}
	}
	return row[len(b)]
}
