package emulator

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
)

// tap stands between a bootstrap and the emulator's runtime API. The emulator
// holds a streamed reply back until its end, while Lambda passes it on as it
// is written. So the tap copies it out on its way in.
type tap struct {
	*httptest.Server
	reply atomic.Pointer[io.PipeWriter] // for the invocation in progress
}

func newTap(runtimeAPI string) *tap {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: runtimeAPI})
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // Closing always cuts a request short.

	t, mux := &tap{}, http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/response", func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, t.reply.Load()))
		proxy.ServeHTTP(w, r)
	})
	t.Server = httptest.NewServer(mux)
	return t
}

func (t *tap) close() {
	if t != nil {
		t.Close()
	}
}
