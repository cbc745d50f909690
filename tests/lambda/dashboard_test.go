//go:build deployment

package lambda

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestDashboardKeepsItsCookies(t *testing.T) {
	t.Parallel()
	front := httptest.NewTLSServer(deploy(t).api.Function) // the cookies are Secure there
	defer front.Close()
	browser := front.Client()
	browser.Jar, _ = cookiejar.New(nil)
	submit := func(path string, form url.Values) string {
		reply, err := browser.PostForm(front.URL+path, form)
		require.NoError(t, err)
		defer reply.Body.Close()
		page, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, reply.StatusCode, "%s", page)
		return string(page)
	}

	require.Contains(t, submit("/ui/sign-in", url.Values{"token": {harness.AcmeToken}}), "No queues yet")
	require.Contains(t, submit("/ui/jobs", url.Values{"task_name": {"greet"}, "queue": {"a/b"}}), "The job is created.")
	require.Contains(t, submit("/ui/queues/a%2Fb/pause", nil), "badge paused")
	require.Contains(t, submit("/ui/sign-out", nil), "Sign in")
}
