// Package tracing exports spans over OTLP/HTTP, if the standard OTEL_* variables ask for that.
package tracing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// How long a collector that is down may hold up a reply, and a stop.
const (
	flushTimeout = time.Second
	stopTimeout  = 5 * time.Second
)

// Exporter sends spans in the background. The zero Exporter is off.
type Exporter struct {
	// Tracer is nil while tracing is off, so that callers can leave it out of their path altogether.
	Tracer   trace.Tracer
	provider *sdk.TracerProvider
}

// Start reads the environment. Those variables are often set for a whole fleet, so values that
// cannot be followed cost a warning and not the server.
func Start(ctx context.Context) Exporter {
	exporter, err := start(ctx)
	if err != nil {
		slog.Warn("not tracing", "error", err)
	}
	return exporter
}

func start(ctx context.Context) (Exporter, error) {
	if on, err := wanted(os.Getenv); !on {
		return Exporter{}, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "queueflow")), resource.WithFromEnv())
	if err != nil {
		return Exporter{}, err
	}
	otlp, err := otlptracehttp.New(ctx)
	if err != nil {
		return Exporter{}, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(otlp), sdk.WithResource(service))
	return Exporter{provider.Tracer("github.com/queueflow/queueflow"), provider}, nil
}

// wanted reads the variables that OpenTelemetry's Go SDK leaves to its caller.
func wanted(getenv func(string) string) (bool, error) {
	value := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv(name))) }
	otlp := func(name string) string {
		return cmp.Or(value("OTEL_EXPORTER_OTLP_TRACES_"+name), value("OTEL_EXPORTER_OTLP_"+name))
	}
	switch exporter, protocol := value("OTEL_TRACES_EXPORTER"), otlp("PROTOCOL"); {
	case value("OTEL_SDK_DISABLED") == "true", exporter == "none", exporter == "" && otlp("ENDPOINT") == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; only otlp is supported", exporter)
	case protocol != "" && protocol != "http/protobuf":
		return false, fmt.Errorf("the OTLP protocol is %q; only http/protobuf is supported", protocol)
	}
	return true, nil
}

// Flush sends the spans that have ended, for a process that is about to be frozen.
func (e Exporter) Flush() { e.within(flushTimeout, (*sdk.TracerProvider).ForceFlush) }

// Stop sends the spans that have ended, and ends the background work.
func (e Exporter) Stop() { e.within(stopTimeout, (*sdk.TracerProvider).Shutdown) }

func (e Exporter) within(limit time.Duration, send func(*sdk.TracerProvider, context.Context) error) {
	if e.provider == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if err := send(e.provider, ctx); err != nil {
		warn(err)
	}
}

func warn(err error) { slog.Warn("tracing is failing", "error", err) }
