package dashboard

import (
	"crypto/rand"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type M = wire.M

// scene is a server, a queue of the tenant acme, and that tenant signed in.
type scene struct {
	wire.Queue
	*visitor
}

func newScene(t *testing.T, flags ...string) scene {
	t.Helper()
	return sceneAt(t, harness.Start(t, testdb.New(t), flags...).URL)
}

func sceneAt(t *testing.T, serverURL string) scene {
	client := wire.Client{URL: serverURL}
	return scene{wire.NewQueue(client.As(harness.AcmeToken), client.As(harness.WorkerToken)), signIn(t, serverURL, harness.AcmeToken)}
}

// bury makes a job fail for good, and returns its id.
func (s scene) bury(message string, options ...wire.Option) string {
	s.t.Helper()
	lease := s.Start(s.t, options...)
	s.Worker.Fail(lease, message, wire.Permanent).OK(s.t)
	return lease.Job.ID
}

func (s scene) queuePath() string { return "/ui/queues/" + url.PathEscape(s.Name) }

func tokenFor(t *testing.T, tenant string, lifetime time.Duration) string {
	claims := jwt.RegisteredClaims{Subject: tenant, ID: rand.Text(), ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(harness.JWTSecret))
	require.NoError(t, err)
	return token
}

// visitor is a browser that runs no script. It keeps cookies and follows redirects.
type visitor struct {
	t       *testing.T
	client  *http.Client
	url     string
	header  http.Header
	referer string
}

func stranger(t *testing.T, serverURL string) *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &visitor{t: t, client: &http.Client{Jar: jar, Timeout: wire.Patience}, url: serverURL, header: http.Header{}}
}

func signIn(t *testing.T, serverURL, token string) *visitor {
	t.Helper()
	v := stranger(t, serverURL)
	require.Equal(t, "/ui/", v.post("/ui/sign-in", "token", token).ok().path)
	return v
}

func (v *visitor) get(path string) page { return v.send(http.MethodGet, path, "") }

func (v *visitor) post(path string, namesAndValues ...string) page {
	form := url.Values{}
	for i := 0; i < len(namesAndValues); i += 2 {
		form.Set(namesAndValues[i], namesAndValues[i+1])
	}
	return v.send(http.MethodPost, path, form.Encode())
}

func (v *visitor) send(method, path, form string) page {
	request, err := http.NewRequest(method, v.url+path, strings.NewReader(form))
	require.NoError(v.t, err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Referer", v.referer)
	reply, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(v.t, err)
	v.referer = reply.Request.URL.String()
	return page{v.t, reply.StatusCode, reply.Request.URL.RequestURI(), reply.Header, string(body)}
}

// await gets a page until it says the text.
func (v *visitor) await(path, text string) {
	v.t.Helper()
	wire.Eventually(v.t, path+" says "+text, func() bool { return strings.Contains(v.get(path).ok().text(), text) })
}

type page struct {
	t      *testing.T
	status int
	path   string
	header http.Header
	html   string
}

var tagForm = regexp.MustCompile(`<[^>]*>`)

// text is what a reader sees, with one space wherever there was a tag or white space.
func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tagForm.ReplaceAllString(p.html, " "))), " ")
}

func (p page) is(status int, texts ...string) page {
	p.t.Helper()
	require.Equal(p.t, status, p.status, "%s: %s", p.path, p.text())
	for _, text := range texts {
		require.Contains(p.t, p.text(), text, p.path)
	}
	return p
}

func (p page) ok(texts ...string) page {
	p.t.Helper()
	return p.is(http.StatusOK, texts...)
}

// all returns what a pattern's group captures in the page's HTML.
func (p page) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (p page) first(pattern string) string {
	p.t.Helper()
	found := p.all(pattern)
	require.NotEmpty(p.t, found, "%s has no %s", p.path, pattern)
	return found[0]
}

func (p page) jobs() []string { return p.all(`<tr id="job-([^"]+)"`) }

func (p page) next() string { return p.first(`rel="next" href="([^"]+)"`) }
