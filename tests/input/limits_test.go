package input

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func text(size int) string { return strings.Repeat("x", size) }

func objectOfSize(size int) raw { return raw(`{"a":"` + text(size-len(`{"a":""}`)) + `"}`) }

// Together with those in tests/contract, these are the limits that the manual states.
func TestEachLimitMayBeReachedButNotPassed(t *testing.T) {
	s := newScene(t)
	const month = 2592000
	q := func() wire.Queue { return wire.NewQueue(s.Tenant, s.Worker) }
	post := func(path string, body any) wire.Response {
		return send(t, s.Tenant, http.MethodPost, wire.Prefix+path, body)
	}
	job := func(fields ...wire.Option) wire.Response { return post("/jobs", s.Job(fields...)) }
	cron := func(fields M) wire.Response { return post("/cron", s.Timed("@yearly", M{"name": q().Name}, fields)) }
	flow := func(fields M, steps ...M) wire.Response {
		return post("/workflows", wire.Define(steps...).With(fields))
	}
	step := func(fields M) wire.Response { return flow(nil, s.Step("a", fields)) }
	report := func(action string, fields M) wire.Response {
		q := q()
		receipt := q.Report(t, q.Start(t).Report(action, M{"extend_secs": 30, "error": "boom"}, fields)).Reports[0]
		return wire.Response{Status: receipt.Code, Body: []byte(receipt.Error)}
	}
	tags := func(prefix string, n int) M {
		return M{"tags": many(n, func(i int) string { return prefix + strconv.Itoa(i) })}
	}
	for name, test := range map[string]struct {
		limit int
		try   func(n int) wire.Response
	}{
		"metadata":    {64 * kibibyte, func(n int) wire.Response { return job(M{"metadata": objectOfSize(n)}) }},
		"tags":        {20, func(n int) wire.Response { return job(tags("t", n)) }},
		"tag":         {255, func(n int) wire.Response { return job(M{"tags": []string{text(n)}}) }},
		"key":         {255, func(n int) wire.Response { return job(wire.Key(text(n))) }},
		"dedupe key":  {255, func(n int) wire.Response { return job(wire.Unique(text(n))) }},
		"dedupe secs": {month, func(n int) wire.Response { return job(M{"dedupe": M{"key": "k", "mode": "debounce", "secs": n}}) }},

		"claim id": {255, func(n int) wire.Response { return s.Worker.Exchange(s.Name, M{"claim_id": text(n)}).Response }},
		"progress": {16 * kibibyte, func(n int) wire.Response { return report("heartbeat", M{"progress": objectOfSize(n)}) }},
		"log lines": {1000, func(n int) wire.Response {
			return report("heartbeat", M{"logs": slices.Repeat([]string{text(2000)}, n)})
		}},
		"follow-ups":  {100, func(n int) wire.Response { return report("complete", M{"enqueue": s.Jobs(n)}) }},
		"retry after": {month, func(n int) wire.Response { return report("fail", M{"retry_after_secs": n}) }},
		"snooze":      {month, func(n int) wire.Response { return report("release", M{"delay_secs": n}) }},

		"replay spread": {month, func(n int) wire.Response { return post("/dlq/replay", M{"spread_secs": n}) }},
		"error search":  {1024, func(n int) wire.Response { return s.Tenant.DeadLetters("error_contains=" + text(n)).Response }},
		"rate span": {month, func(n int) wire.Response {
			return s.Tenant.PutSettings("q", M{"rate": M{"limit": 1, "per_secs": n}}).Response
		}},
		"override key": {255, func(n int) wire.Response { return s.Tenant.PutOverride("q", text(n), M{"concurrency": 1}).Response }},

		"cron name":       {255, func(n int) wire.Response { return cron(M{"name": text(n)}) }},
		"cron expression": {512, func(n int) wire.Response { return cron(M{"cron_expr": strings.Repeat("0", n-8) + " 0 1 1 *"}) }},
		"cron interval":   {366 * 24, func(n int) wire.Response { return cron(M{"cron_expr": "@every " + strconv.Itoa(n) + "h"}) }},
		"cron payload":    {mebibyte, func(n int) wire.Response { return cron(M{"payload": objectOfSize(n)}) }},

		"workflow metadata": {64 * kibibyte, func(n int) wire.Response { return flow(M{"metadata": objectOfSize(n)}, s.Step("a")) }},
		"step metadata":     {64 * kibibyte, func(n int) wire.Response { return step(M{"metadata": objectOfSize(n)}) }},
		"path":              {1024, func(n int) wire.Response { return step(wire.Over(text(n))) }},
		"names in a path":   {128, func(n int) wire.Response { return step(wire.Over(strings.Repeat("a.", n-1) + "a")) }},
		"condition value":   {mebibyte, func(n int) wire.Response { return step(M{"when": M{"path": "a", "value": objectOfSize(n)}}) }},
		"inherited tags": {20, func(n int) wire.Response {
			return flow(tags("outer", 10), wire.Nest("a", wire.Define(s.Step("a")).With(tags("inner", n-10))))
		}},
		"signal": {mebibyte, func(n int) wire.Response {
			return s.Tenant.Signal(s.Launch(t, wire.Gate("go")).ID, "go", objectOfSize(n)).Response
		}},
		"signals in all": {8 * mebibyte, func(n int) wire.Response {
			id := s.Launch(t, many(9, func(i int) M { return wire.Gate(strconv.Itoa(i), wire.OnFailure("continue")) })...).ID
			for i := range 8 {
				s.Tenant.Signal(id, strconv.Itoa(i), objectOfSize(mebibyte-10)).OK(t)
			}
			return s.Tenant.Signal(id, "8", objectOfSize(n-8*(mebibyte-10))).Response
		}},
	} {
		over, at := test.try(test.limit+1), test.try(test.limit)
		require.Equal(t, http.StatusBadRequest, over.Status, "%s: %.300s", name, over.Body)
		require.Contains(t, string(over.Body), strconv.Itoa(test.limit), name)
		require.True(t, at.Status >= http.StatusOK && at.Status < http.StatusMultipleChoices, "%s: %d %.300s", name, at.Status, at.Body)
	}
	s.staysUnderTheCap(t)
}

func TestAStepFailsAloneBeyondTheLimitsOfItsWork(t *testing.T) {
	s := newScene(t)
	reads := func(n int) wire.Flow {
		when := M{"all": slices.Repeat([]M{{"path": "big"}}, n)}
		return s.LaunchWith(t, wire.Given(M{"big": objectOfSize(mebibyte / 2)}), s.Step("a", M{"when": when}))
	}
	fansOut := func(n, payload int) wire.Flow {
		return s.LaunchWith(t, items(n), s.Step("a", wire.Over("list"), M{"payload": objectOfSize(payload)}))
	}
	require.Contains(t, reads(33).Await(t, "failed").ErrorMessage, "16777216")
	require.Contains(t, fansOut(10_001, 10).Await(t, "failed").ErrorMessage, "10000")
	require.Contains(t, fansOut(128, mebibyte).Await(t, "failed").ErrorMessage, "128 MiB")
	reads(32).Is(t, "running", wire.Statuses{"a": "pending"})
	fansOut(heavy(128), mebibyte-5).Is(t, "running", wire.Statuses{"a": "pending"})
	s.staysUnderTheCap(t)
}

func TestAFormMayReachItsLimitButNotPassIt(t *testing.T) {
	s := newScene(t)
	for path, limit := range map[string]int{"/ui/jobs": 4 * mebibyte, "/ui/sign-in": 64 * kibibyte} {
		form := url.Values{"task_name": {"work"}, "token": {s.Tenant.Token}}.Encode() + "&unused="
		submit := func(size int) int {
			return send(t, browser(s.Tenant), http.MethodPost, path, wire.Verbatim(form+text(size-len(form)))).Status
		}
		require.Equal(t, []int{http.StatusSeeOther, http.StatusRequestEntityTooLarge}, []int{submit(limit), submit(limit + 1)}, path)
	}
}
