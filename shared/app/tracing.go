package app

import (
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
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// startTracing returns a tracer that exports over OTLP/HTTP, or nil if OpenTelemetry's variables
// do not ask for one. stop sends the spans that are left.
func startTracing(ctx context.Context) (_ trace.Tracer, stop func(), _ error) {
	exporterName := os.Getenv("OTEL_TRACES_EXPORTER")
	hasEndpoint := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != ""
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporterName == "none", exporterName == "" && !hasEndpoint:
		return nil, func() {}, nil
	case exporterName != "" && exporterName != "otlp":
		return nil, nil, fmt.Errorf("OTEL_TRACES_EXPORTER must be otlp or none, not %q", exporterName)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "queueflow")), resource.WithFromEnv())
	if err != nil {
		return nil, nil, err
	}
	complain := func(err error) { slog.Warn("cannot export traces", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(complain))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return provider.Tracer("queueflow"), func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			complain(err)
		}
	}, nil
}
