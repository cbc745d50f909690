package wire

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Event is one change of a job's status.
type Event struct {
	ID       int       `json:"id"`
	JobID    string    `json:"job_id"`
	TaskName string    `json:"task_name"`
	Status   Status    `json:"status"`
	At       time.Time `json:"at"`
}

// Events are a stretch of a feed, in order.
type Events []Event

// Stories returns the statuses that each job went through, by its id.
func (es Events) Stories() map[string][]Status {
	stories := map[string][]Status{}
	for _, e := range es {
		stories[e.JobID] = append(stories[e.JobID], e.Status)
	}
	return stories
}

// Feed is an open stream of a queue's events.
type Feed struct {
	// Position is the number that the next event must follow.
	Position int

	stream Stream[Event]
}

// Feed opens a queue's feed, or ends the test; query is as for [Client.Jobs].
func (c Client) Feed(t testing.TB, queue, query string) *Feed {
	t.Helper()
	feed := &Feed{stream: watch[Event](t, c, queuePath(queue)+"/events?"+query)}
	frame, err := feed.stream.message()
	if err == nil {
		feed.Position, err = strconv.Atoi(strings.TrimPrefix(frame, "id: "))
	}
	if err != nil {
		t.Fatalf("position of the feed of %s: %v", queue, err)
	}
	return feed
}

// Follow opens q's feed from now.
func (q Queue) Follow(t testing.TB) *Feed {
	t.Helper()
	return q.Tenant.Feed(t, q.Name, "")
}

// FollowAfter resumes q's feed as a browser does.
func (q Queue) FollowAfter(t testing.TB, position int) *Feed {
	t.Helper()
	feed := q.Tenant.With("Last-Event-ID", strconv.Itoa(position)).Feed(t, q.Name, "")
	if feed.Position != position {
		t.Fatalf("the feed of %s resumed after %d, want %d", q.Name, feed.Position, position)
	}
	return feed
}

// Next returns the next n events. A gap or a repeat in their numbers ends the test.
func (f *Feed) Next(t testing.TB, n int) Events {
	t.Helper()
	events := make(Events, n)
	for i := range events {
		f.Position++
		event, err := f.stream.readAfter(fmt.Sprintf("id: %d\n", f.Position))
		if err != nil || event.ID != f.Position {
			t.Fatalf("want event %d, got %+v and error %v", f.Position, event, err)
		}
		events[i] = event
	}
	return events
}
