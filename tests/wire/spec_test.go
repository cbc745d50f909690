package wire_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

const document = `{
	"paths": {
		"/things/{id}": {"get": {"responses": {
			"200": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Thing"}}}}
		}}},
		"/things/none": {"get": {"responses": {"204": {}}}}
	},
	"components": {"schemas": {"Thing": {"type": "object", "required": ["size"], "properties": {
		"size": {"type": "integer"},
		"made": {"type": "string", "format": "date-time"},
		"free": {"type": "object"},
		"tags": {"type": ["array", "null"], "items": {"type": "string", "enum": ["a", "b"]}}
	}}}}
}`

const goodThing = `{"size":1,"made":"2030-01-02T03:04:05Z","free":{"x":[null]},"tags":["a"]}`

// conformance returns what a client holding the document makes of one reply.
func conformance(t *testing.T, path string, status int, body string) error {
	t.Helper()
	spec, err := answering(t, http.StatusOK, "application/json", document).FetchSpec()
	require.NoError(t, err)
	client := answering(t, status, "application/json", body)
	client.Spec = spec
	_, err = client.Send(http.MethodGet, path, nil).Value()
	return err
}

func TestDocumentedReplyConforms(t *testing.T) {
	require.NoError(t, conformance(t, "/things/7?verbose=true", http.StatusOK, goodThing))
}

func TestUndocumentedRouteOrStatusDoesNotConform(t *testing.T) {
	require.ErrorContains(t, conformance(t, "/others", http.StatusOK, goodThing), "undocumented route")
	require.ErrorContains(t, conformance(t, "/things/7", http.StatusConflict, goodError), "undocumented status")
	require.ErrorContains(t, conformance(t, "/things/none", http.StatusOK, goodThing), "undocumented status")
}

func TestUndocumentedShapeDoesNotConform(t *testing.T) {
	for _, flaw := range []flaw{
		{"extra field", `"size"`, `"extra":1,"size"`, "$.extra: undocumented"},
		{"missing field", `"size":1,`, ``, "$.size: missing"},
		{"wrong type", `"size":1`, `"size":1.5`, "$.size: number, want integer"},
		{"wrong format", `2030-01-02T`, ``, "$.made: not a time"},
		{"unknown enum value", `["a"]`, `["a","c"]`, `$.tags[1]: "c" is not one of`},
	} {
		t.Run(flaw.name, func(t *testing.T) {
			require.ErrorContains(t, conformance(t, "/things/7", http.StatusOK, flaw.in(goodThing)), flaw.complaint)
		})
	}
}
