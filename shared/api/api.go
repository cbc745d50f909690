// Package api serves QueueFlow over HTTP. It holds no state that another process would need.
package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"

	"github.com/queueflow/queueflow/shared/store"
)

// API is the HTTP handler for every route.
type API struct {
	Options
	http.Handler
	store *store.Store

	recentAccessKeys       recentAccessKeys
	forTenants, forWorkers *capacity
	draining               context.Context
	drain                  context.CancelFunc
	document               func() *document
}

// New makes an API on a store.
func New(st *store.Store, opts Options) *API {
	a := &API{Options: opts, store: st, forTenants: newCapacity(), forWorkers: newCapacity()}
	a.draining, a.drain = context.WithCancel(context.Background())
	routes := a.routes()
	a.document = sync.OnceValue(func() *document { return describe(routes) })

	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false),
		gzhttp.ExceptContentTypes([]string{eventStreamType}))
	if err != nil {
		panic(err) // the options are constants
	}
	a.Handler = allowOrigins(opts.CORSOrigins, compress(a.router(routes)))
	return a
}

// Drain ends long polls and streams, and makes the readiness check fail. Other requests go on
// being served.
func (a *API) Drain() { a.drain() }

// router keeps the by-name routes in a mux of their own. A single one would refuse them, since
// /cron/by-name/next also fits /cron/{id}/next.
func (a *API) router(routes []*route) http.HandlerFunc {
	byName, others := newMux(), newMux()
	muxFor := func(path string) *http.ServeMux {
		if strings.HasPrefix(path, prefix+"/cron/by-name/") {
			return byName
		}
		return others
	}
	for _, r := range routes {
		muxFor(r.path).Handle(r.method+" "+r.path, a.serve(r))
	}
	return func(w http.ResponseWriter, r *http.Request) { muxFor(r.URL.Path).ServeHTTP(w, r) }
}

func newMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", unmatched(mux))
	return mux
}

// unmatched answers for the mux when no route fits, so that the body is JSON like every other.
func unmatched(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		allowed := slices.DeleteFunc(slices.Clone(methods), func(method string) bool {
			_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
			return pattern == "/"
		})
		if len(allowed) == 0 {
			Refuse(w, http.StatusNotFound, "no such route: see /docs")
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		Refuse(w, http.StatusMethodNotAllowed, "method not allowed: use "+strings.Join(allowed, " or "))
	}
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete}
