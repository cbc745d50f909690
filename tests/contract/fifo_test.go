package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

var fifoModes = map[string]M{"skip": {"fifo": "skip"}, "hold": {"fifo": "hold"}}

// kill fails the only claimable job for good, and returns its dead letter.
func kill(t *testing.T, q wire.Queue, id string) wire.DeadLetter {
	t.Helper()
	q.Worker.Fail(takeOnly(t, q, id), "boom", wire.Permanent).OK(t)
	return q.Tenant.DeadLetters("limit=1").OK(t).DeadLetters[0]
}

func TestFIFORunsAKeyInCreationOrderWhateverThePriority(t *testing.T) {
	t.Parallel()
	underEach(t, fifoModes, func(t *testing.T, q wire.Queue) {
		key := wire.Key("a")
		ids := q.Tenant.CreateBatch(q.Job(key), q.Job(key, Config{"priority": 5}), q.Job(key, wire.RunIn(-time.Hour))).OK(t).JobIDs
		runInOrder(t, q, append(ids, q.Enqueue(t, key, Config{"priority": 9}))...)
	})
}

func TestFIFORunsKeysSideBySideAndSparesJobsWithNone(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.SetKey(t, "b", M{"concurrency": 5})
	q.Set(t, M{"fifo": "hold"})
	bury(t, q)
	fillKeys(t, q, 3, "a", "b", "")
	require.Equal(t, perKey{"a": 1, "b": 1, "": 3}, q.Take(t, 100).PerKey())
}

func TestFIFOHeadKeepsItsPlaceUntilItIsDue(t *testing.T) {
	t.Parallel()
	for name, report := range map[string]M{
		"retry":       {"action": "fail", "error": "boom"},
		"retry_after": {"action": "fail", "error": "boom", "retry_after_secs": 1},
		"release":     {"action": "release"},
		"snooze":      {"action": "release", "delay_secs": 1},
		"expiry":      {"action": "heartbeat", "extend_secs": 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := queueWith(t, M{"fifo": "skip"})
			ids := q.Fill(t, 3, wire.Key("a"), Config{"retry_delay_secs": 1})
			q.Report(t, takeOnly(t, q, ids[0]).Report("", report))

			again := q.Gather(t, 1)[0]
			require.Equal(t, ids[0], again.Job.ID)
			q.Worker.Complete(again, nil).OK(t)
			runInOrder(t, q, ids[1:]...)
		})
	}
}

func TestFIFOBindsAHeadFromBeforeItUntilThatIsCancelled(t *testing.T) {
	t.Parallel()
	for _, status := range liveStatuses {
		t.Run(string(status), func(t *testing.T) {
			q := newQueue(t)
			head := jobIn(t, q, status, wire.Key("a"))
			ids := q.Fill(t, 3, wire.Key("a"))
			q.Set(t, M{"fifo": "hold"})
			requireBlocked(t, q)

			q.Tenant.Cancel(ids[1]).OK(t)
			requireBlocked(t, q)
			q.Tenant.Cancel(head.Job.ID).OK(t)
			runInOrder(t, q, ids[0], ids[2])
		})
	}
}

func TestDelayedJobHoldsUpOnlyThoseBehindIt(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "skip"})
	first := q.Enqueue(t, wire.Key("a"))
	q.Enqueue(t, wire.Key("a"), wire.RunIn(time.Hour))
	behind := q.Fill(t, 2, wire.Key("a"))
	runInOrder(t, q, first)
	requireBlocked(t, q)

	q.Set(t, M{"key_concurrency": 1})
	runInOrder(t, q, behind...)
}

func TestSkipFreesTheKeyAndAReplayJoinsTheEnd(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "skip"})
	ids := q.Fill(t, 3, wire.Key("a"))
	letter := kill(t, q, ids[0])
	runInOrder(t, q, ids[1], ids[2], q.Tenant.Replay(letter.ID).OK(t).JobID)
}

func TestHoldBlocksTheKeyUntilAReplayTakesItsPlace(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "hold"})
	ids := q.Fill(t, 2, wire.Key("a"))
	letter := kill(t, q, ids[0])
	later := q.Enqueue(t, wire.Key("a"))
	runInOrder(t, q, q.Enqueue(t, wire.Key("b")))

	// The place is handed on through a replay that dies, and one that is retried.
	kill(t, q, q.Tenant.Replay(letter.ID).OK(t).JobID)
	requireBlocked(t, q)
	replay := q.Tenant.ReplayMany(M{}).OK(t).Results[0].JobID
	q.Worker.Fail(takeOnly(t, q, replay), "boom", M{"retry_after_secs": 0}).OK(t)
	requireObject(t, `{"key":"a"}`, extrasOf(t, q.Get(t, replay)))
	runInOrder(t, q, replay, ids[1], later)
}

func TestHoldBlocksAKeyWithNothingElseInLine(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "hold"})
	kill(t, q, q.Enqueue(t, wire.Key("a")))
	requireBlocked(t, q)
	id := q.Enqueue(t, wire.Key("a"))
	requireBlocked(t, q)

	q.Set(t, M{"fifo": "skip"})
	takeOnly(t, q, id)
}

func TestHoldWaitsForEveryOlderDeadLetter(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "skip"})
	ids := q.Fill(t, 3, wire.Key("a"))
	first, second := kill(t, q, ids[0]), kill(t, q, ids[1])
	q.Set(t, M{"fifo": "hold"})
	requireBlocked(t, q)

	secondAgain := q.Tenant.Replay(second.ID).OK(t).JobID
	requireBlocked(t, q)
	runInOrder(t, q, q.Tenant.Replay(first.ID).OK(t).JobID, secondAgain, ids[2])
}

func TestDeadWorkflowStepHoldsNoKey(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "hold"})
	q.Launch(t, q.Step("a", M{"config": wire.Key("a")}))
	q.FailStep(t, "a")
	takeOnly(t, q, q.Enqueue(t, wire.Key("a")))
}
