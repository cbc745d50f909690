package api

import (
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// startSpan begins a request's server span, which end finishes with the handler's error. Of what
// the caller sent, only the trace and the queue's name are recorded: paths, queries and error
// messages can hold users' data.
func (a *API) startSpan(rt *route, r *http.Request) (end func(error)) {
	if a.Tracer == nil {
		return func(error) {}
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	_, span := a.Tracer.Start(ctx, rt.method+" "+rt.path, trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("http.request.method", rt.method),
			attribute.String("http.route", rt.path), attribute.String("queueflow.operation", rt.name)))
	if queue := r.PathValue("queue"); queue != "" && job.CheckQueue("queue", queue) == nil {
		span.SetAttributes(attribute.String("messaging.destination.name", queue))
	}
	return func(err error) {
		status := rt.status
		if err != nil {
			status = statuses[fault.KindOf(err)]
		}
		span.SetAttributes(attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

// traceparent returns the request's header as it was sent. As W3C asks, one that is malformed or
// repeated counts as absent.
func (c *call) traceparent() string {
	if values := c.r.Header["Traceparent"]; len(values) == 1 && job.IsTraceparent(values[0]) {
		return values[0]
	}
	return ""
}
