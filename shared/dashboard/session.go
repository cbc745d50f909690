package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

const (
	signInPath = root + "/sign-in"

	tokenCookie, tokenLifetime = "queueflow_token", 7 * 24 * time.Hour
	newsCookie, newsLifetime   = "queueflow_news", time.Minute

	// A browser drops a larger cookie without a word.
	maxCookieBytes = 4000
)

// SignInLink returns an address that signs its visitor in. The token is in the fragment, which a
// browser sends to no server, so no log can hold it.
func SignInLink(serverURL, token string) string {
	return serverURL + signInPath + "#token=" + url.QueryEscape(token)
}

// identify admits the holder of a tenant's token.
func (v *visit) identify(token string) error {
	if token == "" {
		return fault.New(fault.Unauthorized, "sign in first")
	}
	who, err := v.api.Identify(v, token)
	switch {
	case errors.Is(err, fault.ErrUnauthorized):
		return fault.New(fault.Unauthorized, "this server does not know that token, or it has expired")
	case err != nil:
		return err
	case who.Worker:
		return fault.New(fault.Unauthorized, "that is a worker's token; sign in with a tenant's")
	}
	v.Identity, v.token = who, token
	return nil
}

func (v *visit) signInForm() error { return v.render(http.StatusOK, "sign-in", v.frame("Sign in")) }

func (v *visit) signIn() error {
	token := v.field("token")
	if size := len(url.QueryEscape(token)); size > maxCookieBytes {
		return fault.Invalidf("the token takes %d bytes, and a cookie holds %d", size, maxCookieBytes)
	}
	if err := v.identify(token); err != nil {
		return err
	}
	v.setCookie(tokenCookie, token, tokenLifetime)
	return v.redirect(within(v.field("next")))
}

func (v *visit) signOut() error {
	v.clearCookie(tokenCookie)
	return v.redirect(signInPath)
}

// takeNews returns what the last action has to say, unless nobody would see it.
func (v *visit) takeNews() string {
	news := v.cookie(newsCookie)
	if news == "" || v.r.Header.Get("X-Requested-With") == "fetch" {
		return ""
	}
	v.clearCookie(newsCookie)
	return news
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // a damaged one is none
	return value
}

func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: root, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", -time.Second) }
