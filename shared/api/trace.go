package api

import (
	"net/http"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const queueAttribute = attribute.Key("messaging.destination.name")

// startSpan begins a request's server span, which end finishes with the handler's error. Of what
// the caller sent, only the trace and the queue's name are recorded: paths, queries and error
// messages can hold users' data.
func (a *API) startSpan(rt *route, c *call) (end func(error)) {
	if a.Tracer == nil {
		return func(error) {}
	}
	ctx := propagation.TraceContext{}.Extract(c.Context, propagation.HeaderCarrier(c.r.Header))
	ctx, span := a.Tracer.Start(ctx, rt.method+" "+rt.path, trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("http.request.method", rt.method),
			attribute.String("http.route", rt.path), attribute.String("queueflow.operation", rt.name)))
	c.Context = ctx
	if queue, err := c.queue(); err == nil {
		span.SetAttributes(queueAttribute.String(queue))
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

// traceQueue names the drafts' queue in the request's span, if they share one.
func (c *call) traceQueue(drafts ...job.Draft) {
	if span := trace.SpanFromContext(c); span.IsRecording() && len(drafts) > 0 {
		if queue := drafts[0].Queue; !slices.ContainsFunc(drafts, func(d job.Draft) bool { return d.Queue != queue }) {
			span.SetAttributes(queueAttribute.String(queue))
		}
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
