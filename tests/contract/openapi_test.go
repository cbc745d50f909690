package contract

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// Every client of this suite checks each reply against /openapi.json, which
// shows that the document covers what is served. These tests are the converse.

func TestEveryDocumentedRouteIsServed(t *testing.T) {
	t.Parallel()
	client := target.anonymous
	require.Regexp(t, `^3\.1\.`, client.Spec.OpenAPI)
	require.NotEmpty(t, client.Spec.Paths)

	parameter := regexp.MustCompile(`\{.*?\}`)
	for template, operations := range client.Spec.Paths {
		for method := range operations {
			reply := client.Send(strings.ToUpper(method), parameter.ReplaceAllString(template, "1"), nil)
			if strings.HasPrefix(template, wire.Prefix) {
				reply.Refused(t, http.StatusUnauthorized)
			} else {
				require.Equal(t, http.StatusOK, reply.Status, template)
			}
		}
	}
}

func TestEventStreamsAreDocumented(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/jobs/{id}/events", "/workflows/{id}/events", "/queues/{queue}/events"} {
		operation := target.anonymous.Spec.Paths[wire.Prefix+path]["get"]
		require.Contains(t, operation.Responses, "200")
		require.Contains(t, operation.Responses["200"].Content, "text/event-stream")
	}
}

func TestDocumentAlsoComesAsYAMLAndAsAPage(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{"/openapi.yaml": wire.Prefix + "/jobs/batch", "/docs": "<html"} {
		resp, err := target.anonymous.Fetch(path)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.Status, path)
		require.Contains(t, string(resp.Body), want)
	}
}
