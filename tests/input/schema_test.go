package input

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// document is the server's OpenAPI document, as far as it describes requests.
type document struct {
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	method, path string

	ID         string `json:"operationId"`
	Security   []map[string]any
	Parameters []struct {
		Name, In string
		Schema   *schema
	}
	RequestBody struct {
		Content map[string]struct{ Schema *schema }
	}
}

type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Enum         []string
	Properties   map[string]*schema
	Items        *schema
}

func fetchDocument(t *testing.T, c wire.Client) (d document) {
	require.NoError(t, json.Unmarshal(fetch(t, c, "/openapi.json"), &d))
	return d
}

func (d document) operations() (all []*operation) {
	for path, methods := range d.Paths {
		for method, op := range methods {
			op.method, op.path = strings.ToUpper(method), path
			all = append(all, op)
		}
	}
	slices.SortFunc(all, func(a, b *operation) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func (op *operation) body() *schema { return op.RequestBody.Content["application/json"].Schema }

func (op *operation) forWorkers() bool {
	return len(op.Security) > 0 && op.Security[0]["worker"] != nil
}

// field is a place in a body. In its path, "[]" is an item of an array.
type field struct {
	path []string
	*schema
}

func (f field) name() string { return path.Base(strings.Join(f.path, "/")) }

// fields returns the place at a path and all below it, but does not enter a type within itself.
func (d document) fields(s *schema, at, within []string) []field {
	if s.Ref != "" {
		if slices.Contains(within, s.Ref) {
			return []field{{at, &schema{Type: "object"}}}
		}
		s, within = d.Components.Schemas[path.Base(s.Ref)], append(slices.Clip(within), s.Ref)
	}
	all := []field{{at, s}}
	if s.Items != nil {
		all = append(all, d.fields(s.Items, append(slices.Clip(at), "[]"), within)...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		all = append(all, d.fields(s.Properties[name], append(slices.Clip(at), name), within)...)
	}
	return all
}

// samples holds good objects, by the operation or the field that takes them.
type samples map[string][]M

// plant returns a good value for the holder, except that it has the given one at the path.
func (s samples) plant(holder string, path []string, value any) any {
	switch {
	case len(path) == 0:
		return value
	case path[0] == "[]":
		return []any{s.plant(holder, path[1:], value)}
	}
	return s.choose(holder, path[0]).With(M{path[0]: s.plant(path[0], path[1:], value)})
}

// choose prefers a sample that has the field, since fields depend on one another.
func (s samples) choose(holder, field string) M {
	if len(s[holder]) == 0 {
		return M{}
	}
	return s[holder][max(0, slices.IndexFunc(s[holder], func(m M) bool { return m[field] != nil }))]
}
