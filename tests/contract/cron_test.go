package contract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// distant is a timing that no test lives to see.
const distant = "0 0 9 1 6 * 2090-2092"

func juneFirst(year, hour int) time.Time {
	return time.Date(year, time.June, 1, hour, 0, 0, 0, time.UTC)
}

// busySchedule returns a schedule that fires every second until the test ends.
func busySchedule(t *testing.T, q wire.Queue, name string, fields ...M) wire.Cron {
	t.Helper()
	cron := q.Schedule(t, name, "* * * * * *", fields...)
	t.Cleanup(func() { q.Tenant.DeleteCron(cron.ID) })
	return cron
}

func TestScheduleShowsWhatWasSentAndNoMore(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	const expr = " 0 0  9 1 june * 2090"
	request := M{"name": "report", "cron_expr": expr, "task_name": "work", "payload": nil, "config": nil, "queue": nil}
	id := tenant.CreateCron(request).OK(t).CronID
	cron := tenant.Cron(id).OK(t)
	require.Equal(t, wire.Cron{
		ID: id, Name: "report", CronExpr: expr, TaskName: "work", Payload: "{}", TenantID: nameOf(t, tenant),
		Enabled: true, NextRunAt: juneFirst(2090, 9), CreatedAt: cron.CreatedAt,
	}, cron)
	require.Equal(t, wire.FullCron{Cron: cron, Timezone: "UTC", Metadata: "{}"}, tenant.CronNamed("report").OK(t))

	tenant.CreateCron(request).Refused(t, http.StatusConflict, "report")
	newTenant(t).CreateCron(request).OK(t)
}

func TestScheduleFiresAnOrdinaryJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	const payload = `{"big":12345678901234567890123,"nul":"\u0000","half":"\ud800"}`
	cron := busySchedule(t, q, "tick", M{
		"payload": raw(payload), "metadata": M{"team": "ops", "cron_id": "mine"}, "queue": nil,
		"config": M{"queue": q.Name, "timeout": 7, "priority": -2, "max_retries": 0},
	})
	config := wire.JobConfig{RetryDelaySecs: 60, RetryMaxDelaySecs: 3600, RetryBackoff: "exponential", JitterFactor: 0.1, TimeoutSecs: 7, Priority: -2}
	require.Equal(t, &config, cron.Config)
	require.Equal(t, q.Name, cron.QueueName)

	lease := q.Claim(t)
	job := lease.Job
	require.Equal(t, wire.Object(payload), job.Payload)
	require.Equal(t, config, job.Config)
	require.Equal(t, fmt.Sprintf("cron:%s:%d", cron.ID, cron.NextRunAt.Unix()), job.IdempotencyKey)
	require.JSONEq(t, fmt.Sprintf(`{"team": "ops", "cron_id": %q, "cron_name": "tick", "cron_due_at": "%s+00:00"}`,
		cron.ID, cron.NextRunAt.Format("2006-01-02T15:04:05")), string(job.Metadata))
	require.False(t, job.CreatedAt.Before(cron.NextRunAt), "fired early")

	fired := q.Tenant.Cron(cron.ID).OK(t)
	require.False(t, fired.LastEnqueuedAt.Before(cron.NextRunAt))
	require.True(t, fired.NextRunAt.After(fired.LastEnqueuedAt))

	q.Tenant.DeleteCron(cron.ID).OK(t)
	q.Tenant.DeleteCron(cron.ID).Refused(t, http.StatusNotFound, "cron schedule not found: "+cron.ID)
	q.Worker.Complete(lease, nil).OK(t)
}

func TestScheduleWithADedupeKeySkipsRunsThatWouldOverlap(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := busySchedule(t, q, "tick", M{"tags": []string{"ops"}, "dedupe": M{"key": "tick"}}).ID
	require.JSONEq(t, `{"queueflow": {"tags": ["ops"], "dedupe": {"key": "tick", "mode": "unique"}}}`,
		string(q.Tenant.CronNamed("tick").OK(t).Metadata))

	lease := q.Claim(t)
	require.Contains(t, lease.Job.Metadata, "ops")
	skipped := q.Tenant.Cron(id).OK(t).NextRunAt
	wire.Eventually(t, "an occurrence has gone by", func() bool { return q.Tenant.Cron(id).OK(t).NextRunAt.After(skipped) })
	require.Empty(t, q.Take(t, 1))
	q.Worker.Complete(lease, nil).OK(t)
	require.True(t, q.Claim(t).Job.Firing(t).DueAt.After(skipped))
}

func TestPausedScheduleFiresNothingAndDoesNotCatchUp(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := busySchedule(t, q, "tick").ID
	q.Tenant.PauseCron(id).OK(t)
	q.Tenant.PauseCron(id).OK(t)
	paused := q.Tenant.Cron(id).OK(t)
	require.False(t, paused.Enabled)
	q.Take(t, 100)

	// Another schedule shows that occurrences have gone by.
	clock := sibling(q)
	busySchedule(t, clock, "clock")
	clock.Claim(t)
	missed := clock.Claim(t).Job.Firing(t).DueAt
	require.Equal(t, paused, q.Tenant.Cron(id).OK(t))
	require.Empty(t, q.Take(t, 1))

	q.Tenant.ResumeCron(id).OK(t)
	q.Tenant.ResumeCron(id).OK(t)
	require.True(t, q.Claim(t).Job.Firing(t).DueAt.After(missed))
}

func TestPutKeepsThePauseAndTheNextRunUnlessTheTimingChanges(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := q.Schedule(t, "report", "@every 1h")
	require.Equal(t, first.CreatedAt.Add(time.Hour), first.NextRunAt)
	q.Tenant.PauseCron(first.ID).OK(t)

	want := first
	want.Enabled, want.CronExpr, want.Payload = false, "@every 60m", `{"v":2}`
	require.Equal(t, want, q.Schedule(t, "report", "@every 60m", M{"payload": M{"v": 2}}))

	want.CronExpr, want.Payload, want.NextRunAt = distant, "{}", juneFirst(2090, 9)
	require.Equal(t, want, q.Schedule(t, "report", distant))

	want.NextRunAt = juneFirst(2090, 0)
	require.Equal(t, want, q.Schedule(t, "report", distant, M{"timezone": "Asia/Tokyo"}))
	q.Tenant.PutCron("report", q.Timed("0 0 30 2 *")).Refused(t, http.StatusBadRequest, "no future occurrence")
	q.Tenant.PutCron("report", q.Timed(distant, M{"name": "other"})).Refused(t, http.StatusBadRequest, "name", "path")
	require.Equal(t, wire.FullCron{Cron: want, Timezone: "Asia/Tokyo", Metadata: "{}"}, q.Tenant.CronNamed("report").OK(t))
}

func TestAnyNameCanBeUsedInAPath(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.Spec = nil // which cannot tell /cron/by-name/next from /cron/{id}/next
	for _, name := range []string{"next", "pause", "run", "by-name", "a/next", "a b?#%", "日報", unknownID, nameOfSize(255)} {
		cron := q.Schedule(t, name, distant)
		require.Equal(t, name, cron.Name)
		require.Equal(t, cron, q.Tenant.CronNamed(name).OK(t).Cron)
		q.Tenant.DeleteCronNamed(name).OK(t)
		q.Tenant.CronNamed(name).Refused(t, http.StatusNotFound, "cron schedule not found")
		q.Tenant.DeleteCronNamed(name).Refused(t, http.StatusNotFound)
	}
	for _, name := range []string{" ", "a\x00", "\xff", nameOfSize(256)} {
		q.Tenant.PutCron(name, q.Timed(distant)).Refused(t, http.StatusBadRequest, "name")
		q.Tenant.CronNamed(name).Refused(t, http.StatusBadRequest, "name")
		q.Tenant.DeleteCronNamed(name).Refused(t, http.StatusBadRequest, "name")
	}
	route{"POST", "/cron/by-name/pause", nil}.send(q.Tenant).Refused(t, http.StatusMethodNotAllowed)
}

func TestNextListsTheComingTimes(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Schedule(t, "few", distant, M{"timezone": "America/New_York"}).ID
	want := wire.Upcoming{Timezone: "America/New_York", Times: []time.Time{juneFirst(2090, 13), juneFirst(2091, 13), juneFirst(2092, 13)}}
	require.Equal(t, want, q.Tenant.NextRuns(id, "").OK(t))

	id = q.Schedule(t, "endless", "@every 8784h").ID
	for query, count := range map[string]int{"": 5, "count=2": 2, "count=-1": 1, "count=1000": 100} {
		require.Len(t, q.Tenant.NextRuns(id, query).OK(t).Times, count, query)
	}
	q.Tenant.NextRuns(id, "count=few").Refused(t, http.StatusBadRequest, "count")
}

func TestRunFiresOnceNowAndLeavesTheTimingAlone(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	cron := q.Schedule(t, "report", distant)
	q.Tenant.PauseCron(cron.ID).OK(t)
	keyed := q.Tenant.Keyed("once")
	ids := []string{q.Tenant.RunCron(cron.ID).OK(t).JobID, q.Tenant.RunCron(cron.ID).OK(t).JobID, keyed.RunCron(cron.ID).OK(t).JobID}
	repeat := keyed.RunCron(cron.ID)
	require.Equal(t, ids[2], repeat.OK(t).JobID)
	require.Equal(t, "true", repeat.Header.Get("Idempotent-Replayed"))
	require.Equal(t, ids, q.Take(t, 10).IDs())

	after := q.Tenant.Cron(cron.ID).OK(t)
	require.Equal(t, wire.Firing{CronID: cron.ID, CronName: "report", DueAt: after.LastEnqueuedAt}, q.Get(t, ids[2]).Firing(t))
	require.Equal(t, cron.NextRunAt, after.NextRunAt)
	require.False(t, after.Enabled)
}

func TestSchedulesAreListedByPage(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	neighbour(t, q).Schedule(t, "0", distant)
	require.Empty(t, q.Tenant.Crons("").OK(t).Crons)
	var ids []string
	for i := range 5 {
		ids = append(ids, q.Schedule(t, fmt.Sprint(i), distant).ID)
	}
	first := q.Tenant.Crons("limit=3&order_by=created_at+ASC&include_total=true").OK(t)
	rest := q.Tenant.Crons("limit=3&order_by=created_at+ASC&cursor=" + first.NextCursor).OK(t)
	require.Equal(t, ids, append(first.IDs(), rest.IDs()...))
	require.Equal(t, new(5), first.Total)
	require.False(t, rest.HasMore)
	require.Equal(t, reversed(ids[:4]), q.Tenant.Crons("offset=1&status=ignored").OK(t).IDs())

	split := rest.Crons[0].CreatedAt.Format(time.RFC3339Nano)
	require.Equal(t, reversed(ids[3:]), q.Tenant.Crons("created_after="+split).OK(t).IDs())
	require.Equal(t, reversed(ids[:3]), q.Tenant.Crons("created_before="+split).OK(t).IDs())
}

func TestBadScheduleIsRefusedWithItsFieldAndCause(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for mentions, fields := range map[string]M{
		"name, blank":                 {"name": " "},
		"name, URL":                   {"name": ".."},
		"task_name, blank":            {"task_name": nil},
		"cron_expr, blank":            {"cron_expr": nil},
		"cron_expr, string":           {"cron_expr": 5},
		"cron_expr, hour, 0 to 23":    {"cron_expr": "0 24 * * *"},
		"cron_expr, minute":           {"cron_expr": "\x00 * * * *"},
		"cron_expr, does not exist":   {"cron_expr": "0 0 30 2 *"},
		"cron_expr, has passed":       {"cron_expr": "0 0 0 1 1 * 2020"},
		"timezone, IANA":              {"timezone": "Berlin"},
		"time_zone, mean timezone":    {"time_zone": "UTC"},
		"payload, object":             {"payload": []int{1}},
		"payload, limit":              {"payload": objectOfSize(1<<20 + 1)},
		"metadata.queueflow":          {"metadata": M{"queueflow": 1}},
		"queue, spaces":               {"queue": "a b"},
		"queue, config.queue, differ": {"config": M{"queue": "other"}},
		"config.max_retries, between": {"config": M{"max_retries": -1}},
		"config.start_by, not apply":  {"config": M{"start_by": time.Now()}},
		"run_at, not apply":           {"run_at": time.Now()},
		"idempotency_key, not apply":  {"idempotency_key": "k"},
	} {
		q.Tenant.CreateCron(q.Timed(distant, M{"name": "report"}, fields)).Refused(t, http.StatusBadRequest, strings.Split(mentions, ", ")...)
	}
	require.Empty(t, q.Tenant.Crons("").OK(t).Crons)
}

func TestScheduleIsChangedOnlyByItsTenant(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	cron := q.Schedule(t, "report", distant)
	stranger := newTenant(t)
	byID := func(id string) []route {
		path := "/cron/" + id
		return []route{
			{"GET", path, nil}, {"GET", path + "/next", nil}, {"DELETE", path, nil},
			{"POST", path + "/pause", nil}, {"POST", path + "/resume", nil}, {"POST", path + "/run", nil},
		}
	}
	for _, route := range byID(cron.ID) {
		route.send(stranger).Refused(t, http.StatusForbidden)
	}
	for _, route := range append(byID(unknownID), byID("report")...) {
		route.send(q.Tenant).Refused(t, http.StatusNotFound, "cron schedule not found")
	}
	stranger.CronNamed("report").Refused(t, http.StatusNotFound)
	stranger.DeleteCronNamed("report").Refused(t, http.StatusNotFound)

	require.Equal(t, []wire.Cron{cron}, q.Tenant.Crons("").OK(t).Crons)
	requireNothingStored(t, q.Tenant)
}
