package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/dashboard"
	"github.com/queueflow/queueflow/shared/metrics"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/tracing"
	"github.com/queueflow/queueflow/shared/upkeep"
)

// server is a process's handlers, daemon and metrics, as its mode asks.
type server struct {
	*config.Settings
	apiPort     *port // nil in mode daemon
	metricsPort *port
	apiOptions  api.Options
	pushing     *pushing // nil unless a queue is pushed

	// showcaseToken is the generated one, if any. Only its tenant is given sample activity.
	showcaseToken string
}

// Serve runs a server on the database and with the credentials that the settings name.
func Serve(ctx context.Context, settings *config.Settings) error {
	if err := settings.Require(); err != nil {
		return err
	}
	s, err := newServer(settings)
	if err != nil {
		return err
	}
	defer s.close()
	return s.run(ctx, func() error { return nil })
}

// newServer does what can fail quickly: it reads the credentials and takes the ports.
func newServer(settings *config.Settings) (s *server, err error) {
	s = &server{Settings: settings}
	if s.ServesAPI() {
		if s.apiOptions, err = api.OptionsFrom(&s.API); err != nil {
			return nil, err
		}
		if s.apiPort, err = listen(s.Host, s.APIPort, "--api-port"); err != nil {
			return nil, err
		}
	}
	if s.metricsPort, err = listen(s.Host, s.MetricsPort, "--metrics-port"); err != nil {
		s.close()
		return nil, err
	}
	if s.RunsDaemon() && len(s.Push) > 0 {
		if s.pushing, err = s.newPushing(); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *server) close() {
	s.apiPort.close()
	s.metricsPort.close()
}

// run serves until ctx ends, then stops the parts in the reverse of the order they started in.
func (s *server) run(ctx context.Context, onReady func() error) error {
	registry := prometheus.NewRegistry()
	st, err := OpenStore(ctx, &s.Process, metrics.NewActivity(registry))
	if err != nil {
		return err
	}
	defer st.Close()
	registry.MustRegister(metrics.Backlog(st.Snapshot), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer s.metricsPort.serve(metrics.Handler(registry), fail)()
	defer background(func(ctx context.Context) { st.Listen(ctx, s.ListenURL) })()
	ready := []any{"metrics_url", s.metricsPort.url}
	if s.RunsDaemon() {
		defer background(func(ctx context.Context) { upkeep.Run(ctx, st, s.upkeepOptions()) })()
	}
	if s.ServesAPI() {
		if err := st.SetDefaultQueue(ctx, s.DefaultQueue); err != nil {
			return err
		}
		spans := tracing.Start(ctx)
		defer spans.Stop()
		s.apiOptions.Tracer = spans.Tracer
		ready = append(ready, "api_url", s.apiPort.url)
		defer s.startHandlers(st, fail)()
	}
	if s.pushing != nil {
		defer s.pushing.start(st, fail)()
	}

	if err := onReady(); err != nil {
		return err
	}
	slog.Info("ready", ready...)
	<-ctx.Done()
	slog.Info("stopping")
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *server) startHandlers(st *store.Store, fail func(error)) (stop func()) {
	handlers := api.New(st, s.apiOptions)
	stopPresence := background(upkeep.Presence(st).Run)
	stopServing := s.apiPort.serve(dashboard.Beside(handlers, st), fail)
	stopDemo := s.startDemo(fail)
	return func() {
		stopDemo()
		handlers.Drain()
		stopServing()
		stopPresence()
	}
}

func (s *server) upkeepOptions() upkeep.Options {
	return upkeep.Options{
		Interval: config.Seconds(s.JanitorIntervalSecs), Batch: s.JanitorBatch,
		Retention:         store.Retention{Finished: config.Hours(s.RetentionHours), DeadLetters: config.Hours(s.DLQRetentionHours)},
		RetentionInterval: config.Seconds(s.RetentionIntervalSecs), ServerURL: s.ServerURL,
	}
}

// OpenStore connects to the database, and migrates or checks its schema.
func OpenStore(ctx context.Context, settings *config.Process, activity *metrics.Activity) (*store.Store, error) {
	st, err := store.Open(ctx, store.Options{URL: settings.DatabaseURL, MaxConns: settings.MaxDBConnections, Activity: activity})
	if err != nil {
		return nil, err
	}
	if settings.AutoMigrate.On {
		err = st.Migrate(ctx)
	} else {
		err = st.CheckSchema(ctx)
	}
	if err != nil {
		st.Close()
		return nil, err
	}
	return st, nil
}

// background runs tasks until stop is called, which waits for them.
func background(tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
