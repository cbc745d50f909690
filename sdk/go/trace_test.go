package queueflow_test

import (
	"context"
	"testing"

	"go.opentelemetry.io/otel/trace"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestProducersTraceReachesTheHandler(t *testing.T) {
	f := setup(t)
	traces := make(chan trace.TraceID, 1)
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, n numbered) (any, error) {
		if n.N == 1 {
			return nil, queueflow.FollowUp(ctx, queueflow.JobSpec{Task: "work"})
		}
		traces <- trace.SpanContextFromContext(ctx).TraceID()
		return nil, nil
	})

	want := trace.TraceID{1, 2, 3}
	ctx := trace.ContextWithSpanContext(f.ctx, trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: want, SpanID: trace.SpanID{4}, TraceFlags: trace.FlagsSampled,
	}))
	produced := func(_ any, err error) trace.TraceID {
		t.Helper()
		f.ok(err)
		return receive(f, traces)
	}
	wantEqual(t, "one job", produced(f.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "work"})), want)
	wantEqual(t, "a batch", produced(f.Jobs.EnqueueBatch(ctx, specs("work", 1))), want)
	wantEqual(t, "a follow-up", produced(f.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "work", Payload: numbered{1}})), want)
	wantEqual(t, "a step", produced(f.Workflows.Create(ctx, workflowOf(step("a")))), want)
	wantEqual(t, "no trace", produced(f.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "work"})), trace.TraceID{})
}
