package access

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/dashboard"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

var publicPages = []string{"/ui/assets/{file}", "/ui/sign-in", "/ui/sign-out"}

// visit asks for a page, or submits a form that its action accepts. A redirect's body is its target.
func (e estate) visit(t *testing.T, visitor wire.Client, r dashboard.Route, origin string) answer {
	t.Helper()
	form := map[string]url.Values{
		"/ui/find":                  {"q": {e.ids["jobs"]}},
		"/ui/jobs":                  {"task_name": {"work"}},
		"/ui/jobs/delete":           {"queue": {e.Name}},
		"/ui/workflows/{id}/signal": {"name": {"go"}},
	}[r.Path]
	if r.Path == "/ui/jobs" && r.Method == http.MethodGet {
		form = nil
	}
	path := e.path(t, strings.TrimSuffix(r.Path, "{$}"))
	request, err := http.NewRequestWithContext(t.Context(), r.Method, visitor.URL+path+"?"+form.Encode(), nil)
	require.NoError(t, err)
	request.Header.Set("Origin", origin)
	request.Header.Set("Cookie", "queueflow_token="+visitor.Token)
	reply, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	if reply.StatusCode == http.StatusSeeOther {
		body = []byte(reply.Header.Get("Location"))
	}
	return answer{reply.StatusCode, string(body)}
}

func (a answer) asksToSignIn() bool {
	return a.status == http.StatusUnauthorized || a.status == http.StatusSeeOther && strings.HasPrefix(a.body, "/ui/sign-in")
}

func TestEveryPageAdmitsOnlyItsTenant(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, testdb.New(t))
	routes := routesOf(t, server)
	for _, r := range dashboard.Routes() {
		if slices.Contains(publicPages, r.Path) {
			continue
		}
		t.Run(r.Method+" "+r.Path, func(t *testing.T) {
			e := newEstate(t, server)
			before := e.inventory(t, routes)
			for _, token := range []string{"", "unknown", harness.WorkerToken} {
				require.True(t, e.visit(t, e.Tenant.As(token), r, server.URL).asksToSignIn(), "with the token %q", token)
			}
			if reader := e.visit(t, e.reader, r, server.URL); r.Method == http.MethodGet {
				require.True(t, reader.admitted() && !reader.asksToSignIn(), reader.status)
			} else {
				require.Equal(t, http.StatusForbidden, reader.status)
				require.Equal(t, http.StatusForbidden, e.visit(t, e.Tenant, r, "http://127.0.0.1:1").status)
			}
			stranger := e.visit(t, e.Tenant.As(newTenantToken(t)), r, server.URL)
			require.NotContains(t, stranger.body, private)
			if strings.Contains(r.Path, "{id}") {
				require.Equal(t, http.StatusForbidden, stranger.status)
			}
			require.Equal(t, before, e.inventory(t, routes))

			owner := e.visit(t, e.Tenant, r, server.URL)
			require.True(t, owner.admitted() && !owner.asksToSignIn(), "%d %s", owner.status, owner.body)
		})
	}
}
