package workflow

import (
	"bytes"
	stdjson "encoding/json"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// accepted returns text as a value, if the API would have let it in and big.Rat can hold its numbers.
func accepted(text string) (value jsontext.Value, ok bool) {
	ok = json.Unmarshal([]byte(text), &value, job.Verbatim) == nil && job.CheckValue("", value, job.MaxObjectBytes) == nil
	return value, ok && !vastExponent.MatchString(text)
}

var vastExponent = regexp.MustCompile(`[eE][+-]?\d{4}`)

// fraction is a number in its lowest terms.
type fraction string

// byTheLibrary decodes a value with the standard library, and keeps its numbers exact.
func byTheLibrary(t *testing.T, value jsontext.Value) (decoded any) {
	decoder := stdjson.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&decoded), "%s", value)
	return exact(decoded)
}

func exact(value any) any {
	switch value := value.(type) {
	case stdjson.Number:
		number, _ := new(big.Rat).SetString(string(value))
		return fraction(number.String())
	case []any:
		for i := range value {
			value[i] = exact(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = exact(value[name])
		}
	}
	return value
}

func FuzzPaths(f *testing.F) {
	const context = `{"a":{"b":1,"b":[0, {"c":null}]},"\u0030":[[7]],"":{"":"\ud800"}}`
	for _, path := range []string{"a.b.1.c", "a.b.2", "0.0.00", "0.-0", ".", "a.b.0.c"} {
		f.Add(context, path)
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		value, ok := accepted(text)
		if !ok {
			return
		}
		whole := byTheLibrary(t, value)
		want, exists, remove := whole, true, func() {}
		for name := range strings.SplitSeq(path, ".") {
			members, _ := want.(map[string]any)
			elements, _ := want.([]any)
			if i, err := strconv.ParseUint(name, 10, 31); err == nil && int(i) < len(elements) {
				want, remove = elements[i], func() { elements[i] = nil }
			} else if want, exists = members[name]; exists {
				remove = func() { delete(members, name) }
			} else {
				break
			}
		}
		found := find(value, strings.Split(path, ".")...)
		if require.Equal(t, exists, found != nil); exists {
			require.Equal(t, want, byTheLibrary(t, found))
			remove()
			require.Equal(t, whole, byTheLibrary(t, without(value, path)))
		}
	})
}

func FuzzComparisons(f *testing.F) {
	f.Add(`{"a":[1.0,"\u0062"],"c":0,"c":-0}`, `{"c":0e9,"a":[10e-1,"b"]}`)
	f.Add(`9007199254740993`, `9007199254740992.5`)
	f.Add(`[[],{}]`, `[{},[]]`)
	f.Add(`"é"`, `"z"`)
	f.Fuzz(func(t *testing.T, first, second string) {
		a, aOK := accepted(first)
		b, bOK := accepted(second)
		if !aOK || !bOK {
			return
		}
		x, y := byTheLibrary(t, a), byTheLibrary(t, b)
		isEqual := reflect.DeepEqual(x, y)
		require.Equal(t, isEqual, operators["eq"](a, b))
		require.Equal(t, isEqual, operators["in"](a, jsontext.Value("["+second+"]")))
		require.Equal(t, operators["lt"](a, b), operators["gt"](b, a))
		if a.Kind() == jsontext.KindNumber && b.Kind() == jsontext.KindNumber {
			p, _ := new(big.Rat).SetString(string(a))
			q, _ := new(big.Rat).SetString(string(b))
			require.Equal(t, p.Cmp(q) < 0, operators["lt"](a, b))
		}
	})
}

// Whatever is accepted can be stored, read back, shown and run to its end.
func FuzzDefinitions(f *testing.F) {
	f.Add(`{"name":"w","context":{"l":[1,{"a":[]}]},"tags":["t"],"timeout_secs":9,"steps":[
		{"name":"a","task_name":"t","fan_out":{"path":"l","item_key":"i"},"config":{"timeout":5,"queue":"q","key":"k"}},
		{"name":"b","sleep_secs":1,"depends_on":["a","a"],"when":{"any":[{"path":"l.0","op":"gt","value":0},{"not":{"path":"x"}}]}},
		{"name":"c","signal":"s","signal_timeout_secs":1,"on_failure":"skip","metadata":{"m":"\ud800"}},
		{"name":"d","payload":{"_parent":1},"workflow":{"name":"v","steps":[{"name":"e","task_name":"t"}]}}]}`)
	f.Add(`{"name":"w","steps":[{"name":"a","signal":"s","depends_on":["b"]},{"name":"b","signal":"s","depends_on":["a"]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var definition, readBack CreateWorkflow
		if json.Unmarshal([]byte(text), &definition, job.Verbatim) != nil {
			return
		}
		if err := definition.Clean(); err != nil {
			require.NotEqual(t, fault.Internal, fault.KindOf(err))
			return
		}
		stored := job.Encode(&definition)
		require.True(t, utf8.Valid(stored))
		require.NoError(t, json.Unmarshal(stored, &readBack, job.Verbatim))
		require.Equal(t, string(job.Encode(Show(definition.Steps))), string(job.Encode(Show(readBack.Steps))))
		require.Contains(t, Diagram(Show(definition.Steps)), "graph TD")

		w := newWorld(t, &readBack)
		w.advance(1, Event{Kind: Begin})
		for range 2 * len(definition.Steps) {
			events := slices.DeleteFunc(w.pending, func(e Event) bool { return e.Kind == Deadline })
			for number, node := range w.full.Nodes {
				if step := node.Plan.Step; step.Signal != nil || step.Workflow != nil {
					events = append(events, Event{Kind: TimeUp, Step: number})
				}
			}
			w.pending = nil
			w.advance(1, events...)
		}
		require.True(t, w.full.Status.Final())
	})
}
