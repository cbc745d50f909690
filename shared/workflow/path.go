package workflow

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// A path is names joined by dots, from the root of the context. In an array, a name is an index.

const maxPathBytes = 1024

func checkPath(field, path string) error {
	if strings.TrimSpace(path) == "" {
		return fault.Invalidf("%s must not be blank", field)
	}
	if len(path) > maxPathBytes || strings.Count(path, ".") >= job.MaxDepth {
		return fault.Invalidf("%s is too long; the limit is %d bytes and %d names", field, maxPathBytes, job.MaxDepth)
	}
	if job.CleanText(path, maxPathBytes) != path {
		return fault.Invalidf("%s must not contain control characters", field)
	}
	return nil
}

// child returns a member of an object or an element of an array, or nil.
func child(value jsontext.Value, name string) (found jsontext.Value) {
	if value.Kind() == jsontext.KindBeginArray {
		if index, err := strconv.ParseUint(name, 10, 31); err == nil {
			for element := range job.Elements(value) {
				if index == 0 {
					return element
				}
				index--
			}
		}
		return nil
	}
	for member, content := range job.Members(value) {
		if member == name {
			found = content // the last of duplicates wins, as in most parsers
		}
	}
	return found
}

// without returns a value less what is at a path that exists in it. An element of an array becomes
// null, so that the others keep their indexes.
func without(value jsontext.Value, path string) jsontext.Value {
	name, rest, deeper := strings.Cut(path, ".")
	var remains jsontext.Value
	if deeper {
		remains = without(child(value, name), rest)
	}
	if value.Kind() != jsontext.KindBeginArray {
		return job.With(value, job.Member{Name: name, Value: remains})
	}
	var elements [][]byte
	for element := range job.Elements(value) {
		elements = append(elements, element)
	}
	index, _ := strconv.Atoi(name)
	if elements[index] = remains; !deeper {
		elements[index] = []byte("null")
	}
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}
