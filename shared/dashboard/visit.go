package dashboard

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

const pageSize = 50

// visit is one request.
type visit struct {
	context.Context
	*dashboard
	api.Identity
	token string
	room  api.Room

	w http.ResponseWriter
	r *http.Request
}

// admit refuses a request that another site made, or that lacks the token that its route needs.
func (v *visit) admit(route Route) (err error) {
	if v.origins.Check(v.r) != nil {
		return fault.New(fault.Forbidden, "this request came from another site")
	}
	limit := int64(maxPublicFormBytes)
	if !route.Public {
		if err := v.identify(v.cookie(tokenCookie)); err != nil {
			return err
		}
		limit = maxFormBytes
		size := v.r.ContentLength
		if size < 0 || size > limit {
			size = limit
		}
		if v.room, err = v.api.MakeRoom(v.w, v.r, v.Identity, size); err != nil {
			return err
		}
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err = v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.New(fault.TooLarge, "the form is over the limit of %d bytes", limit)
	} else if err != nil {
		return fault.Invalidf("the request is malformed: %v", err)
	}
	return nil
}

// field returns what was typed into a form.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

// id reads the path's id. One of the wrong shape names nothing.
func (v *visit) id() job.ID { return job.ParseID(v.r.PathValue("id")) }

// filter reads the URL's query as the API would, and takes a browser's times, which have no zone, as UTC.
func (v *visit) filter(into interface{ Check() error }) error {
	query := v.r.URL.Query()
	for _, name := range []string{"created_after", "created_before"} {
		if at := query.Get(name); len(at) == len(browserTime) {
			query.Set(name, at+":00Z")
		}
	}
	if err := api.DecodeQuery(query.Encode(), into); err != nil {
		return err
	}
	return into.Check()
}

const browserTime = "2006-01-02T15:04"

func (v *visit) paging() (paging store.Paging, err error) {
	paging.Limit = pageSize
	if cursor := v.field("cursor"); cursor != "" {
		paging.After, err = store.ParsePosition(cursor)
	}
	return paging, err
}

// stay, as the place to go after an action, is the page that asked for it.
const stay = ""

// done ends an action: it sends the browser to a page, which shows the news once.
func (v *visit) done(target, news string) error {
	if target == stay {
		target = within(v.r.Referer())
	}
	v.setCookie(newsCookie, news, newsLifetime)
	return v.redirect(target)
}

func (v *visit) redirect(target string) error {
	http.Redirect(v.w, v.r, target, http.StatusSeeOther)
	return nil
}

// within reduces an address to a page of the dashboard.
func within(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.EscapedPath(), home) || strings.Contains(u.Path+"/", "/../") {
		return home
	}
	return u.RequestURI()
}

type problemPage struct {
	frame
	Problem string
}

// jargon is what the API says for the sake of programs, and the id that stands for a malformed one.
var jargon = strings.NewReplacer("validation error: ", "", "conflict: ", "", ": "+job.ID{}.String(), "")

// fail shows an error, or asks a stranger to sign in.
func (v *visit) fail(route Route, err error) {
	if fault.KindOf(err) == fault.Unauthorized && v.r.Method == http.MethodGet {
		_ = v.redirect(signInPath + "?next=" + url.QueryEscape(v.r.URL.RequestURI()))
		return
	}
	r, fromAPI := errors.AsType[*refusal](err)
	if !fromAPI {
		r = new(refusal)
		r.status, r.Message = api.Disclose(v, route.Path, err)
	}
	if r.status == http.StatusServiceUnavailable {
		v.w.Header().Set("Retry-After", "1")
	}
	page := problemPage{v.frame(http.StatusText(r.status)), jargon.Replace(r.Message)}
	if v.r.Method == http.MethodGet {
		page.News = v.takeNews() // or an action that led here would seem to have failed, and be repeated
	}
	if v.render(r.status, "problem", page) != nil {
		http.Error(v.w, r.Message, r.status)
	}
}
