// Package serverless runs the handlers as AWS Lambda functions behind function URLs.
//
// A function is frozen as soon as it has replied, so nothing here works in the background, and
// whatever a request leaves to do is done before its reply.
package serverless

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/dashboard"
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/tracing"
)

const (
	// Lambda bills a wait to its end even if the caller has gone.
	maxWait = 20 * time.Second
	// One for the request, and one for a watch's poll or the next member of a group commit.
	connectionsPerRequest = 2

	// Escaped once more, this still fits Lambda's 6 MB.
	maxBufferedBytes = 2800 << 10

	announceInterval = time.Minute
)

// function is the API with what a frozen process needs around it.
type function struct {
	api   *api.API
	site  http.Handler // the API and the dashboard
	store *store.Store
	spans tracing.Exporter

	mu          sync.Mutex
	announcedAt time.Time
}

// newFunction does not connect, so that a database that is down gives a 503 and not a failed start.
func newFunction(buffered bool) *function {
	var settings struct {
		config.Database `embed:""`
		config.API      `embed:""`
	}
	st := open(&settings, &settings.Database)
	opts, err := api.OptionsFrom(&settings.API)
	exitOn(err)
	spans := tracing.Start(context.Background())
	opts.MaxWait, opts.Tracer = maxWait, spans.Tracer
	if buffered {
		opts.MaxStream, opts.MaxStreamBytes = maxWait, maxBufferedBytes
	}
	handlers := api.New(st, opts)
	return &function{api: handlers, site: dashboard.Beside(handlers, st), store: st, spans: spans}
}

// open reads settings from the environment, and makes a store for the database among them.
func open(settings any, database *config.Database) *store.Store {
	config.Parse(settings, "A QueueFlow function. Its settings come from the environment.")
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: database.LogLevel})))
	exitOn(database.Require())
	st, err := store.Open(context.Background(), store.Options{
		URL: database.DatabaseURL, MaxConns: int32(connectionsPerRequest * lambdacontext.MaxConcurrency()), Freezes: true,
	})
	exitOn(err)
	return st
}

func exitOn(err error) {
	if err != nil {
		slog.Error("cannot start", "error", err)
		os.Exit(1)
	}
}

func (f *function) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer f.spans.Flush()
	defer f.store.Flush()
	if err := f.announce(r.Context()); err != nil {
		slog.Error("cannot serve", "error", fault.Cause(err))
		api.Refuse(w, http.StatusServiceUnavailable, "database unavailable")
		return
	}
	f.site.ServeHTTP(w, r)
}

// announce does, now and then, what a server does as it starts and while it runs.
func (f *function) announce(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.announcedAt) < announceInterval {
		return nil
	}
	err := f.store.CheckSchema(ctx)
	if err == nil {
		err = errors.Join(f.store.MarkServerless(ctx), f.store.SetDefaultQueue(ctx, f.api.DefaultQueue))
	}
	if err == nil {
		f.announcedAt = time.Now()
	}
	return err
}
