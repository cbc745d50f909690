package api

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

type feedQuery struct {
	After string `json:"after" doc:"Resume after this event; 0 is all that is kept. The header Last-Event-ID wins over it. Default: from now on."`
}

// feedStream is a reply of server-sent events that a client can resume.
type feedStream struct {
	api   *API
	watch *store.Watch[[]job.Event]
	start int64
}

func (a *API) watchQueue(c *call, in *feedQuery) (feedStream, error) {
	queue, err := c.queue()
	if err != nil {
		return feedStream{}, err
	}
	field, text := "Last-Event-ID", c.r.Header.Get("Last-Event-ID")
	if text == "" {
		field, text = "after", in.After
	}
	var after *int64
	if text != "" {
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if after = &number; err != nil || number < 0 {
			return feedStream{}, fault.Invalidf("%s must be the id of an event, or 0", field)
		}
	}
	watch, start, err := a.store.WatchFeed(c, c.Tenant, queue, after)
	return feedStream{a, watch, start}, err
}

func (feedStream) contentType() string { return eventStreamType }

func (feedStream) frameType() reflect.Type { return reflect.TypeFor[job.Event]() }

func (s feedStream) write(c *call) error {
	// A client that is cut off before the first event still knows where to resume.
	opening := fmt.Appendf(nil, "id: %d\n\n", s.start)
	return stream(s.api, c, s.watch, func(events []job.Event) (frames []byte, last bool) {
		frames, opening = opening, nil
		for i := range events {
			frames = appendStatusFrame(fmt.Appendf(frames, "id: %d\n", events[i].ID), &events[i])
		}
		return frames, false
	})
}
