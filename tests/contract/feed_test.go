package contract

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

var withEvents = M{"events": true}

// stories are the statuses that jobs went through, by id.
type stories = map[string][]wire.Status

// requireTold reads the events of the stories from a feed, which must hold no others.
func requireTold(t *testing.T, q wire.Queue, feed *wire.Feed, want stories) {
	t.Helper()
	want[q.Enqueue(t, wire.RunIn(time.Hour))] = []wire.Status{wire.Pending}
	n := 0
	for _, story := range want {
		n += len(story)
	}
	require.Equal(t, want, feed.Next(t, n).Stories())
}

func feedRoute(q wire.Queue, query string) route {
	return route{"GET", "/queues/" + q.Name + "/events?" + query, nil}
}

func TestFeedTellsEveryChangeOfStatus(t *testing.T) {
	t.Parallel()
	underEach(t, map[string]M{"no limits": withEvents, "limits": withEvents.With(M{"fifo": "skip", "concurrency": 1})}, func(t *testing.T, q wire.Queue) {
		feed := q.Follow(t)
		require.Zero(t, feed.Position)
		first := q.Start(t, wire.Key("a"))
		q.Worker.Heartbeat(first, 600).OK(t)
		q.Report(t, first.Report("release"))
		q.Worker.Fail(q.Claim(t), "boom", M{"retry_after_secs": 0}).OK(t)
		last := q.Claim(t)
		q.Worker.Complete(last, nil).OK(t)
		q.Worker.Complete(last, nil).OK(t)
		letter := bury(t, q)
		cancelled := jobIn(t, q, wire.Cancelled).Job.ID
		replay := q.Tenant.Replay(letter.ID).OK(t).JobID
		q.Tenant.CancelMany(M{}).OK(t)

		requireTold(t, q, feed, stories{
			first.Job.ID: {"pending", "running", "pending", "running", "retrying", "running", "completed"},
			letter.JobID: {"pending", "running", "failed"},
			cancelled:    {"pending", "running", "cancelled"},
			replay:       {"pending", "cancelled"},
		})
	})
}

func TestFeedTellsWhatTheServerDoesByItself(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	feed := q.Follow(t)
	q.Launch(t, q.Step("a"), q.Step("b", wire.After("a")))
	a, b := q.CompleteStep(t, "a", nil), q.CompleteStep(t, "b", nil)
	expired := q.Enqueue(t)
	q.Claim(t, M{"lease_secs": 1})
	late := q.Enqueue(t, Config{"start_by": fromNow(-time.Hour)})
	debounced := q.Enqueue(t, wire.Debounce("k", time.Hour))
	latest := q.Enqueue(t, wire.Debounce("k", time.Hour))
	requireDuplicate(t, q, latest, wire.Unique("k"))
	q.Await(t, expired, wire.Retrying)
	q.Await(t, late, wire.Cancelled)

	requireTold(t, q, feed, stories{
		a.ID:      {"pending", "running", "completed"},
		b.ID:      {"pending", "running", "completed"},
		expired:   {"pending", "running", "retrying"},
		late:      {"pending", "cancelled"},
		debounced: {"pending", "cancelled"},
		latest:    {"pending"},
	})
}

func TestFeedStartsFromNowOrResumesAfterANumber(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	ids := q.Fill(t, 3, M{"task_name": "export"})
	live := q.Follow(t)
	require.Equal(t, 3, live.Position)
	ids = append(ids, q.Enqueue(t))

	all := q.FollowAfter(t, 0).Next(t, 4)
	require.Equal(t, ids, wire.Map(all, func(e wire.Event) string { return e.JobID }))
	require.Equal(t, "export", all[0].TaskName)
	require.WithinDuration(t, q.Get(t, ids[0]).CreatedAt, all[0].At, time.Second)
	require.Equal(t, all[3:], live.Next(t, 1))
	require.Equal(t, all[1:], q.FollowAfter(t, 1).Next(t, 3))
	require.Equal(t, all[2:], readerOf(t, q.Tenant).Feed(t, q.Name, "after=2").Next(t, 2))

	// A browser reconnects to the same URL, with the header.
	require.Equal(t, all[3:], q.Tenant.With("Last-Event-ID", "3").Feed(t, q.Name, "after=0").Next(t, 1))
}

func TestFeedCatchesUpOnALongBacklog(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	ids := slices.Concat(q.Fill(t, 1000), q.Fill(t, 1000), q.Fill(t, 500))
	require.Equal(t, ids, wire.Map(q.FollowAfter(t, 0).Next(t, len(ids)), func(e wire.Event) string { return e.JobID }))
}

func TestFeedIsNumberedForOneTenantAndQueue(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	for _, other := range []wire.Queue{neighbour(t, q), sibling(q)} {
		other.Enqueue(t)
		feedRoute(other, "").send(other.Tenant).Refused(t, http.StatusConflict, "events")
		other.Set(t, withEvents)
		requireTold(t, other, other.FollowAfter(t, 0), stories{})
	}
	q.Take(t, 10)
	requireTold(t, q, q.FollowAfter(t, 0), stories{})
}

func TestFeedPicksUpJobsFromBeforeItAndOutlivesOtherSettings(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	running, waiting := q.Start(t), q.Enqueue(t, wire.Key("a"))
	q.Set(t, withEvents)
	feed := q.Follow(t)
	q.Worker.Complete(running, nil).OK(t)
	q.Set(t, withEvents.With(M{"fifo": "skip"}))
	q.Claim(t)
	q.Set(t, withEvents)
	requireTold(t, q, feed, stories{running.Job.ID: {"completed"}, waiting: {"running"}})
}

func TestFeedNeverReusesANumberAfterBeingOff(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	q.Fill(t, 2)
	q.FollowAfter(t, 0).Next(t, 2)
	q.Set(t, M{})
	feedRoute(q, "").send(q.Tenant).Refused(t, http.StatusConflict, "events")

	q.Set(t, withEvents)
	feed := q.Follow(t)
	require.GreaterOrEqual(t, feed.Position, 2)
	requireTold(t, q, feed, stories{})
}

func TestFeedRefusesAPositionThatIsNoNumber(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	for _, position := range []string{"-1", "1.5", "last", "9223372036854775808"} {
		feedRoute(q, "after="+position).send(q.Tenant).Refused(t, http.StatusBadRequest, "after")
		feedRoute(q, "").send(q.Tenant.With("Last-Event-ID", position)).Refused(t, http.StatusBadRequest, "Last-Event-ID")
	}
}
