package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// pauses are the two ways to keep the jobs of key "a" from starting until a time.
var pauses = map[string]func(*testing.T, wire.Queue, time.Time){
	"queue": func(t *testing.T, q wire.Queue, until time.Time) {
		require.True(t, q.Tenant.PauseUntil(q.Name, until).OK(t).Paused)
	},
	"key": func(t *testing.T, q wire.Queue, until time.Time) { q.SetKey(t, "a", M{"paused_until": until}) },
}

func TestPauseEndsByItselfAtItsLatestTime(t *testing.T) {
	t.Parallel()
	for name, pause := range pauses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := newQueue(t)
			q.Enqueue(t, wire.Key("a"))
			pause(t, q, fromNow(time.Hour))
			requireBlocked(t, q)

			until := fromNow(2 * time.Second)
			pause(t, q, until)
			require.GreaterOrEqual(t, q.Claim(t).Job.StartedAt, until)
			require.False(t, statsOf(t, q).Paused)
		})
	}
}

func TestPlainPauseAndResumeBothDropTheEnd(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	q.Tenant.PauseUntil(q.Name, fromNow(time.Hour)).OK(t)
	q.Tenant.Pause(q.Name).OK(t)
	require.Zero(t, requireReason(t, q, id, "paused").Until)

	q.Tenant.PauseUntil(q.Name, fromNow(time.Hour)).OK(t)
	require.True(t, statsOf(t, q).Paused)
	require.False(t, q.Tenant.Resume(q.Name).OK(t).Paused)
	takeOnly(t, q, id)
}

func TestPauseNeedsAnEndInTheFuture(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.PauseUntil(q.Name, fromNow(-time.Hour)).Refused(t, http.StatusBadRequest, "until")
	q.Tenant.PauseUntil(q.Name, "tomorrow").Refused(t, http.StatusBadRequest, "until", "3339")
	takeOnly(t, q, q.Enqueue(t))
}

func TestPausedKeyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.SetKey(t, "a", M{"paused_until": fromNow(time.Hour)})
	fillKeys(t, q, 2, "a", "b", "")
	require.Equal(t, perKey{"b": 2, "": 2}, q.Take(t, 100).PerKey())

	poll := q.Poll()
	q.Tenant.DeleteOverride(q.Name, "a").OK(t)
	require.Equal(t, perKey{"a": 1}, poll.Reply().OK(t).Jobs.PerKey())
}
