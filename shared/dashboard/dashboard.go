// Package dashboard serves QueueFlow's web pages, under /ui/.
//
// Pages read from the store. Actions are requests to the API's own handler, made with the
// visitor's token, so the API alone decides what is valid and who may do it.
package dashboard

import (
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/store"
)

const (
	root = "/ui"
	home = root + "/"

	// A form's encoding can triple the largest payload. A stranger has only a token to send.
	maxFormBytes, maxPublicFormBytes = 4 << 20, 64 << 10

	// writeTimeout frees a page's memory when its reader has stopped reading.
	writeTimeout = 30 * time.Second
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options": "nosniff",
	"Referrer-Policy":        "same-origin",
	"Cache-Control":          "no-store",
}

type dashboard struct {
	api     *api.API
	store   *store.Store
	origins http.CrossOriginProtection
}

// Beside returns a handler that serves the dashboard, and leaves every other path to the API.
func Beside(handlers *api.API, st *store.Store) http.Handler {
	d := &dashboard{api: handlers, store: st}
	mux := http.NewServeMux()
	for _, route := range Routes() {
		mux.Handle(route.Method+" "+route.Path, d.serve(route))
	}
	mux.Handle(home, d.serve(Route{Path: home, handle: func(*visit) error { return fault.New(fault.NotFound, "there is no such page") }}))
	pages := gzhttp.GzipHandler(mux)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, home):
			pages.ServeHTTP(w, r)
		case r.Method == http.MethodGet && (path == "/" || path == root):
			http.Redirect(w, r, home, http.StatusFound)
		default:
			handlers.ServeHTTP(w, r)
		}
	})
}

func (d *dashboard) serve(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		v := &visit{Context: r.Context(), dashboard: d, w: w, r: r}
		defer v.room.Leave()
		err := v.admit(route)
		if err == nil {
			err = route.handle(v)
		}
		if err != nil {
			v.fail(route, err)
		}
	}
}
