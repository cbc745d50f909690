package workflow

import (
	"math/big"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDecimalsCompareAsExactNumbersDo(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|[1-2][01]{0,2})(\.[01]{1,3})?([eE][+-]?[0-3])?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		require.Equal(t, x.Cmp(y), parseDecimal(a).compare(parseDecimal(b)))
		require.Equal(t, x.Cmp(y) == 0, equal(jsontext.Value(a), jsontext.Value(b)))
	})
	require.Equal(t, 1, parseDecimal("1e99999999999999999999").compare(parseDecimal("9e999999999")))
}

func TestWithoutRemovesOnlyWhatThePathNames(t *testing.T) {
	const context = `{"a":{"list":[1],"keep":1e400},"b":[[1],{"list":[2]}]}`
	for path, want := range map[string]string{
		"b":        `{"a":{"list":[1],"keep":1e400}}`,
		"a.list":   `{"b":[[1],{"list":[2]}],"a":{"keep":1e400}}`,
		"b.0":      `{"a":{"list":[1],"keep":1e400},"b":[null,{"list":[2]}]}`,
		"b.1.list": `{"a":{"list":[1],"keep":1e400},"b":[[1],{}]}`,
	} {
		require.Equal(t, want, string(without(jsontext.Value(context), path)), path)
	}
}

func TestMermaidIDsNeverCollide(t *testing.T) {
	names := rapid.SliceOfDistinct(rapid.OneOf(rapid.StringMatching(`[an2_ ]{1,4}`), rapid.Just("end")), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var steps []Step
		for _, name := range names.Draw(t, "names") {
			steps = append(steps, Step{Name: name})
		}
		seen := map[string]bool{"end": true}
		for _, id := range mermaidIDs(steps) {
			require.False(t, seen[id] || strings.ContainsAny(id[:1], "0123456789"), id)
			seen[id] = true
		}
	})
}
