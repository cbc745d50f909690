package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestStrangerSignsInAndLandsWhereTheyWereGoing(t *testing.T) {
	t.Parallel()
	v := stranger(t, newScene(t).url)
	for _, path := range []string{"/", "/ui", "/ui/"} {
		require.Equal(t, "/ui/sign-in?next=%2Fui%2F", v.get(path).ok("Sign in").path)
	}
	next := v.get("/ui/jobs?status=failed").first(`name="next" value="([^"]+)"`)
	for token, complaint := range map[string]string{
		"": "sign in first", "nonsense": "does not know", harness.WorkerToken: "a worker's token", tokenFor(t, "acme", -time.Hour): "expired",
	} {
		v.post("/ui/sign-in", "token", token).is(http.StatusUnauthorized, complaint)
	}
	v.post("/ui/sign-in", "token", strings.Repeat("x", 5000)).is(http.StatusBadRequest, "a cookie holds")
	v.post("/ui/sign-in", "token", strings.Repeat("x", 70_000)).is(http.StatusRequestEntityTooLarge)

	require.Equal(t, "/ui/jobs?status=failed", v.post("/ui/sign-in", "token", " "+harness.AcmeToken+"\n", "next", next).ok("acme").path)
	for _, elsewhere := range []string{"//127.0.0.1:1/", "http://127.0.0.1:1/docs", "/ui/../docs", "/docs", `/\127.0.0.1:1`} {
		require.Equal(t, "/ui/", v.post("/ui/sign-in", "token", harness.AcmeToken, "next", elsewhere).ok().path)
	}
	v.get("/ui/nowhere").is(http.StatusNotFound, "no such page")
	v.post("/ui/sign-out").ok("Sign in")
	v.get("/ui/jobs").ok("Sign in")
}

func TestCookieIsOnlyForTheDashboard(t *testing.T) {
	t.Parallel()
	v := stranger(t, newScene(t).url)
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, scheme := range []string{"http", "https"} {
		v.header.Set("X-Forwarded-Proto", scheme)
		cookie, err := http.ParseSetCookie(v.post("/ui/sign-in", "token", harness.AcmeToken).header.Get("Set-Cookie"))
		require.NoError(t, err)
		require.Equal(t, []any{"/ui", true, http.SameSiteLaxMode, scheme == "https"}, []any{cookie.Path, cookie.HttpOnly, cookie.SameSite, cookie.Secure})
		wire.Client{URL: v.url}.With("Cookie", cookie.Name+"="+cookie.Value).Jobs("").Refused(t, http.StatusUnauthorized)
	}
}

func TestPagesHaveAStrictPolicyAndAssetsAreKept(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := s.get("/ui/").ok()
	require.Contains(t, p.header.Get("Content-Security-Policy"), "default-src 'none'")
	require.NotContains(t, p.header.Get("Content-Security-Policy"), "unsafe")
	require.Equal(t, "no-store", p.header.Get("Cache-Control"))
	assets := p.all(`"(/ui/assets/[^"]+)"`)
	require.NotEmpty(t, assets)
	for _, asset := range assets {
		require.Contains(t, stranger(t, s.url).get(asset).ok().header.Get("Cache-Control"), "immutable")
	}
	s.get("/ui/assets/missing.css").is(http.StatusNotFound)
}

// holdings makes one of everything, and returns the pages that show them and the actions that change them.
func (s scene) holdings() (pages, actions []string) {
	t := s.t
	failed := "/ui/jobs/" + s.bury("boom")
	delayed := "/ui/jobs/" + s.Enqueue(t, wire.RunIn(time.Hour))
	flow := "/ui/workflows/" + s.Launch(t, wire.Gate("go")).ID
	cron := "/ui/schedules/" + s.Schedule(t, "nightly", "@daily").ID
	return []string{failed, failed + "/json", flow, flow + "/json", cron, "/ui/dead-letters?like=1", "/ui/jobs/new?like=" + strings.TrimPrefix(failed, "/ui/jobs/")},
		[]string{
			failed + "/delete", delayed + "/cancel", delayed + "/promote", "/ui/dead-letters/1/replay", "/ui/dead-letters/1/delete",
			"/ui/dead-letters/replay?like=1", flow + "/cancel", flow + "/retry", flow + "/delete", flow + "/signal?name=go",
			cron + "/run", cron + "/pause", cron + "/resume", cron + "/delete",
		}
}

func TestOnlyTheOwnerWithAWritingTokenOnThisSiteChangesAnything(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	pages, actions := s.holdings()
	state := func() []any {
		return []any{
			s.Tenant.Jobs("").OK(t), s.Tenant.DeadLetters("").OK(t), s.Tenant.Workflows("").OK(t), s.Tenant.Crons("").OK(t),
			s.Tenant.Queues().OK(t), s.Tenant.Settings(s.Name).OK(t),
		}
	}
	before := state()

	neighbour := signIn(t, s.url, harness.GlobexToken)
	for _, path := range pages {
		neighbour.get(path).is(http.StatusForbidden)
	}
	for _, path := range actions {
		neighbour.post(path).is(http.StatusForbidden)
	}
	for path, nothing := range map[string]string{
		"/ui/": "No queues yet", "/ui/queues": "No queues yet", "/ui/jobs": "No jobs yet", "/ui/dead-letters": "Nothing needs your attention",
		"/ui/workflows": "No workflows yet", "/ui/schedules": "No schedules yet", "/ui/jobs?payload=" + url.QueryEscape("{"): "No jobs match",
	} {
		neighbour.get(path).ok(nothing)
	}
	neighbour.post("/ui/jobs/cancel").ok("Cancelled 0 jobs")
	neighbour.get(s.queuePath()).is(http.StatusNotFound)

	reader, crossing := signIn(t, s.url, harness.AcmeReadOnlyToken), signIn(t, s.url, harness.AcmeToken)
	crossing.header.Set("Origin", "http://127.0.0.1:1")
	for _, path := range append(actions, "/ui/jobs?task_name=x", "/ui/jobs/cancel", "/ui/jobs/delete?status=failed", "/ui/dead-letters/replay",
		s.queuePath()+"/pause", s.queuePath()+"/resume", s.queuePath()+"/limits?concurrency=1") {
		reader.post(path).is(http.StatusForbidden, "access denied")
		crossing.post(path).is(http.StatusForbidden, "another site")
		stranger(t, s.url).post(path).is(http.StatusUnauthorized)
	}
	crossing.post("/ui/sign-in", "token", harness.GlobexToken).is(http.StatusForbidden, "another site")
	for _, path := range append(pages, "/ui/queues", s.queuePath(), "/ui/jobs?status=failed", "/ui/dead-letters", "/ui/schedules") {
		require.Subset(t, []string{"Live", "Sign out", "Filter", "Create job"}, reader.get(path).ok().all(`<button[^>]*>([^<]+)`), path)
	}
	require.Equal(t, before, state())
}
