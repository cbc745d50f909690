package queueflow_test

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func (f *fixture) events(client *queueflow.Client, after int64, n int) (events []*queueflow.Event) {
	f.t.Helper()
	for event, err := range client.Queues.Events(f.ctx, queue, after) {
		f.ok(err)
		if events = append(events, event); len(events) == n {
			break
		}
	}
	return events
}

// cutWriter drops the connection once it has passed on so many bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(data []byte) (int, error) {
	n, err := w.ResponseWriter.Write(data[:min(len(data), w.left)])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	if w.left -= n; w.left == 0 {
		err = io.ErrClosedPipe
	}
	return n, err
}

func TestEventsResumeWhereverTheStreamIsCut(t *testing.T) {
	f := setup(t)
	f.ok(f.Queues.SetSettings(f.ctx, queue, queueflow.QueueSettings{Events: true}))
	ids := f.enqueueMany("work", 20)
	f.ok(f.Jobs.Cancel(f.ctx, ids[0]))
	all := f.events(f.Client, queueflow.FromOldest, 21)
	last := all[20]
	wantEqual(t, "last event", *last, queueflow.Event{ID: last.ID, JobID: ids[0], Task: "work", Status: queueflow.StatusCancelled, At: last.At})
	wantEqual(t, "events after the fifth", f.events(f.Client, all[4].ID, 16), all[5:])

	var connections atomic.Int32
	flaky := f.through(func(c *proxiedCall) {
		c.w = &cutWriter{c.w, 150 + 23*int(connections.Add(1))}
		c.forward()
	})
	wantEqual(t, "events over a flaky line", f.events(flaky, queueflow.FromOldest, 21), all)
}

func TestEventsFromNowOutlastAnOutage(t *testing.T) {
	f := setup(t)
	f.ok(f.Queues.SetSettings(f.ctx, queue, queueflow.QueueSettings{Events: true}))
	var calls atomic.Int32
	missed := make(chan string, 1)
	client := f.through(func(c *proxiedCall) {
		switch call := calls.Add(1); {
		case call == 1:
			c.w = &cutWriter{c.w, len("id: 0\n\n")}
			c.forward()
		case call == 2:
			id, _ := f.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "work"})
			missed <- id
			fallthrough
		case call < 7: // more than the client's retries
			c.refuse(http.StatusServiceUnavailable)
		default:
			c.forward()
		}
	})
	wantEqual(t, "first event's job", f.events(client, queueflow.FromNow, 1)[0].JobID, receive(f, missed))
}

func TestEventsEndWithAnError(t *testing.T) {
	f := setup(t)
	end := func(ctx context.Context) (err error) {
		for _, err = range f.Queues.Events(ctx, queue, queueflow.FromNow) {
		}
		return err
	}
	wantError(t, end(f.ctx), queueflow.ErrConflict, "events")
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	wantError(t, end(ctx), context.Canceled)
}
