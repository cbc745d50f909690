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

// find returns what the names lead to in a value, or nil. It reads the value once, however deep they go.
func find(value jsontext.Value, names ...string) jsontext.Value {
	return newReader(value).find(names)
}

// find consumes a value, and returns what the names lead to in it.
func (r reader) find(names []string) (found jsontext.Value) {
	if len(names) == 0 {
		return r.next()
	}
	kind := r.PeekKind()
	if kind != jsontext.KindBeginObject && kind != jsontext.KindBeginArray {
		r.next()
		return nil
	}
	index, notIndex := strconv.ParseUint(names[0], 10, 31)
	for i := range r.items {
		wanted := notIndex == nil && i == int(index)
		if kind == jsontext.KindBeginObject {
			wanted = unquote(r.next()) == names[0] // the last of duplicates wins, as in most parsers
		}
		if wanted {
			found = r.find(names[1:])
		} else {
			r.next()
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
		remains = without(find(value, name), rest)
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
