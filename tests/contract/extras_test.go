package contract

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// extrasOf returns a job's metadata.queueflow.
func extrasOf(t *testing.T, job wire.Job) wire.Object {
	t.Helper()
	var metadata map[string]raw
	require.NoError(t, json.Unmarshal([]byte(job.Metadata), &metadata))
	return wire.Object(metadata["queueflow"])
}

func TestExtrasAreReadBackBesideTheJobsOwnMetadata(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, M{"metadata": M{"own": 1}, "tags": []string{"x", "y", "x"}}, wire.Throttle("d", time.Minute),
		Config{"key": "a", "start_by": "2090-01-02T04:04:05+01:00", "enforce_timeout": true})

	for _, job := range []wire.Job{q.Get(t, id), q.Tenant.Jobs("").OK(t).Jobs[0], q.Claim(t).Job, q.Tenant.Watch(t, id).Next(t)} {
		requireObject(t, `{"own": 1, "queueflow": {
			"key": "a", "tags": ["x", "y"], "start_by": "2090-01-02T03:04:05Z", "enforce_timeout": true,
			"dedupe": {"key": "d", "mode": "throttle", "secs": 60}
		}}`, job.Metadata)
	}
}

func TestEmptyExtrasAreNotShown(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, M{"tags": []string{}, "dedupe": nil}, Config{"key": nil, "enforce_timeout": false})
	requireObject(t, `{}`, q.Get(t, id).Metadata)
}

func TestReplayKeepsKeyAndTagsAndDropsTheDeadline(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letter := bury(t, q, M{"tags": []string{"x"}}, Config{"key": "a", "start_by": fromNow(time.Hour), "enforce_timeout": true})
	replay := q.Get(t, q.Tenant.Replay(letter.ID).OK(t).JobID)
	requireObject(t, `{"key":"a","tags":["x"],"enforce_timeout":true}`, extrasOf(t, replay))
}

func TestBadExtrasAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, test := range []struct {
		option   wire.Option
		mentions []string
	}{
		{wire.Key(" "), []string{"key", "blank"}},
		{wire.Key("a\x00"), []string{"key", "control"}},
		{wire.Key(nameOfSize(256)), []string{"key", "255"}},
		{Config{"start_by": "soon"}, []string{"start_by", "3339"}},
		{Config{"enforce_timeout": "yes"}, []string{"enforce_timeout"}},
		{M{"tags": "x"}, []string{"tags", "array"}},
		{M{"tags": []string{"x", ""}}, []string{"tags[1]", "blank"}},
		{M{"tags": slices.Repeat([]string{"x"}, 21)}, []string{"tags", "20"}},
		{M{"dedupe": M{}}, []string{"dedupe.key"}},
		{M{"dedupe": M{"key": "k", "mode": "once"}}, []string{"dedupe.mode", "debounce"}},
		{M{"dedupe": M{"key": "k", "mode": "throttle"}}, []string{"dedupe.secs", "required"}},
		{M{"dedupe": M{"key": "k", "secs": 1}}, []string{"dedupe.secs", "unique"}},
		{wire.Debounce("k", -time.Second), []string{"dedupe.secs"}},
		{wire.Debounce("k", time.Second).With(wire.RunIn(time.Hour)), []string{"run_at", "debounce"}},
	} {
		q.Tenant.Create(q.Job(test.option)).Refused(t, http.StatusBadRequest, test.mentions...)
	}
	requireNothingStored(t, q.Tenant)
}

func TestStepsKeepTheirKeyAndInheritTheWorkflowsTags(t *testing.T) {
	t.Parallel()
	q, keyed := queueWith(t, M{"key_concurrency": 1}), M{"config": wire.Key("a")}
	flow := q.LaunchWith(t, M{"tags": []string{"x"}}.With(listOf(2)),
		q.Step("root", keyed),
		q.Step("fanned", keyed, wire.Over("list")),
		q.Step("later", keyed, wire.After("root")),
		wire.Nest("nested", wire.Define(q.Step("inner", keyed))))

	for range 5 {
		lease := q.Gather(t, 1)[0]
		requireObject(t, `{"key":"a","tags":["x"]}`, extrasOf(t, lease.Job))
		requireBlocked(t, q)
		q.Worker.Complete(lease, nil).OK(t)
	}
	flow.Await(t, "completed")
}

func TestScheduledJobsKeepTheirKey(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"key_concurrency": 1})
	cron := q.Schedule(t, "keyed", distant, M{"config": wire.Key("a")})
	runInOrder(t, q, q.Tenant.RunCron(cron.ID).OK(t).JobID, q.Tenant.RunCron(cron.ID).OK(t).JobID)
}
