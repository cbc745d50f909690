package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

var withEvents = M{"events": true}

func TestFeedSkipsNoEventThatCommitsLate(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL)
	a.Set(t, withEvents)
	a.Enqueue(t)
	feed := b.Follow(t)
	late, commit := holdCreate(t, databaseURL, a)

	// The feed moves on past an event that was written before these.
	b.Fill(t, 3)
	feed.Next(t, 3)
	position := feed.Position
	commit()

	events := feed.Next(t, 1)
	require.Equal(t, late.Reply().OK(t).JobID, events[0].JobID)
	require.Equal(t, events, a.FollowAfter(t, position).Next(t, 1))
}

func TestReadersOnEveryServerAgreeOnABusyFeed(t *testing.T) {
	t.Parallel()
	const jobs = 150
	story := []wire.Status{wire.Pending, wire.Running, wire.Retrying, wire.Running, wire.Completed}
	f := startFleet(t)
	underEach(t, f.a, f.b, map[string]M{"no limits": withEvents, "limits": withEvents.With(M{"key_concurrency": 2})}, func(t *testing.T, a, b wire.Queue) {
		feeds := []*wire.Feed{a.Follow(t), b.Follow(t)}
		created := trickle(t, a, b, mixed(a, jobs, 10))
		c := crew{report: failFirstAttempt}
		c.drain(t, a, b, 8, jobs)

		events := feeds[0].Next(t, jobs*len(story))
		stories := events.Stories()
		for _, id := range created() {
			require.Equal(t, story, stories[id])
		}
		require.Equal(t, events, feeds[1].Next(t, len(events)))
		require.Equal(t, events, b.FollowAfter(t, 0).Next(t, len(events)))
	})
}

func TestFeedResumesOnAnotherServerWithNoDaemon(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	doomed := start(t, databaseURL, "--mode=api")
	a, b := queueAt(doomed.URL), queueAt(start(t, databaseURL, "--mode=api").URL)
	a.Set(t, withEvents)
	feed := a.Follow(t)
	ids := a.Fill(t, 4)
	events := feed.Next(t, 2)
	ids = append(ids, a.Enqueue(t))
	doomed.Kill()
	ids = append(ids, b.Enqueue(t))

	events = append(events, b.FollowAfter(t, feed.Position).Next(t, 4)...)
	require.Equal(t, ids, wire.Map(events, func(e wire.Event) string { return e.JobID }))
}

func TestFeedRefusesToResumeAcrossExpiredEvents(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL)
	a.Set(t, withEvents)
	a.Fill(t, 3)
	events := a.FollowAfter(t, 0).Next(t, 3)
	db := harness.Connect(t, databaseURL)
	db.Exec("UPDATE queueflow.events SET at = at - interval '25 hours' WHERE number <= 2")
	db.Await("the old events have expired", "NOT EXISTS (SELECT FROM queueflow.events WHERE number <= 2)")

	b.Tenant.Send(http.MethodGet, wire.Prefix+"/queues/"+b.Name+"/events?after=1", nil).Refused(t, http.StatusConflict)
	require.Equal(t, events[2:], b.FollowAfter(t, 2).Next(t, 1))
	all := b.Tenant.Feed(t, b.Name, "after=0")
	all.Position = 2 // what is kept follows a gap
	require.Equal(t, events[2:], all.Next(t, 1))
}
