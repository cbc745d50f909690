package contract

import (
	"fmt"
	"math"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// set gives a value to a field of a job, or with "config." to one of its config.
func set(field string, value any) wire.Option {
	if name, ok := strings.CutPrefix(field, "config."); ok {
		return Config{name: value}
	}
	return M{field: value}
}

func leaf(field string) string { return strings.TrimPrefix(field, "config.") }

func TestBadJobIsRefusedByFieldAndCauseOnEveryRoute(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, field string
		value       any
		cause       string
	}{
		{"no task", "task_name", nil, "required|blank"},
		{"blank task", "task_name", " ", "blank"},
		{"number for a task", "task_name", 7, "string"},
		{"NUL in a task", "task_name", "a\x00b", "control"},
		{"newline in a task", "task_name", "a\nb", "control"},
		{"lone surrogate in a task", "task_name", raw(`"\ud800"`), "UTF-8|surrogate"},
		{"invalid UTF-8 in a task", "task_name", raw("\"\xff\""), "UTF-8"},
		{"NUL in a key", "idempotency_key", "a\x00b", "control"},
		{"array for a payload", "payload", []int{1}, "object"},
		{"string for a payload", "payload", "{}", "object"},
		{"invalid UTF-8 in a payload", "payload", raw("{\"a\":\"\xff\"}"), "UTF-8"},
		{"oversized payload", "payload", objectOfSize(mebibyte + 1), "1 MiB|1048576"},
		{"deep payload", "payload", objectOfDepth(500), "128"},
		{"number for metadata", "metadata", 7, "object"},
		{"reserved metadata", "metadata", M{"queueflow": M{}}, "reserved"},
		{"reserved metadata, escaped", "metadata", raw(`{"\u0071ueueflow":1}`), "reserved"},
		{"word for a time", "run_at", "tomorrow", "3339"},
		{"time with no offset", "run_at", "2030-01-02T03:04:05", "3339"},
		{"number for a time", "run_at", 1900000000, "3339|string"},
		{"time beyond year 9999 in UTC", "run_at", "9999-12-31T23:59:59-10:00", "9999|range"},
		{"mistyped field", "runat", "2030-01-02T03:04:05Z", "run_at"},
		{"camel-case field", "taskName", "work", "task_name"},
		{"array for a config", "config", []int{}, "object"},
		{"mistyped config field", "config.max_retry", 1, "max_retries"},
		{"blank queue", "config.queue", " ", "blank|space"},
		{"space in a queue", "config.queue", "a b", "space"},
		{"NUL in a queue", "config.queue", "a\x00b", "control"},
		{"string for a number", "config.max_retries", "3", "integer|number"},
		{"fraction for an integer", "config.max_retries", 1.5, "integer|whole"},
		{"too many retries", "config.max_retries", 1001, "1000"},
		{"integer beyond 64 bits", "config.priority", raw("9223372036854775808"), "32 bits|range"},
		{"number beyond a float", "config.jitter_factor", raw("1e999"), "number|range|between"},
		{"unknown backoff", "config.retry_backoff", "random", "exponential"},
	} {
		t.Run(test.name, func(t *testing.T) {
			q := newQueue(t)
			good, bad := q.Job(), q.Job(set(test.field, test.value))

			message, err := q.Tenant.Create(bad).Refusal(http.StatusBadRequest)
			require.NoError(t, err)
			require.Regexp(t, "^validation error: .*"+leaf(test.field), message)
			require.Regexp(t, test.cause, message)

			q.Tenant.CreateBatch(good, bad).Refused(t, http.StatusBadRequest, "jobs[1]", leaf(test.field))
			requireNothingStored(t, q.Tenant)

			results := q.Tenant.CreateEach(good, bad, good).OK(t).Results
			require.Len(t, results, 3)
			require.Empty(t, results[1].JobID)
			require.Contains(t, results[1].Error, leaf(test.field))
			require.Equal(t, []string{results[0].JobID, results[2].JobID}, q.Take(t, 10).IDs())
		})
	}
}

func TestBodyThatIsNoJSONObjectIsRefusedOnEveryRoute(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	live := jobIn(t, q, wire.Pending).Job
	before := q.Tenant.Stats().OK(t)

	queue, job := "/queues/"+q.Name, "/jobs/"+live.ID
	for client, routes := range map[*wire.Client][]string{
		&q.Tenant: {
			"POST /jobs", "POST /jobs/batch", "POST /jobs/each", "POST /jobs/cancel", "POST /jobs/delete", "POST /dlq/replay",
			"POST /workflows/each", "POST /cron", "PUT " + queue + "/settings", "PUT " + queue + "/keys/a",
		},
		&q.Worker: {"POST " + queue + "/lease", "POST " + queue + "/exchange", "POST " + job + "/heartbeat", "POST " + job + "/complete", "POST " + job + "/fail"},
	} {
		for _, pattern := range routes {
			method, path, _ := strings.Cut(pattern, " ")
			for _, body := range []string{"", "{", "[]", "7", `"text"`, "{}{}", `{"a":1,}`, "\xff\x00", strings.Repeat("[", 100_000)} {
				route{method, path, wire.Verbatim(body)}.send(*client).Refused(t, http.StatusBadRequest, "validation error: ")
			}
		}
	}
	require.Equal(t, before, q.Tenant.Stats().OK(t))
	require.Equal(t, live, q.Get(t, live.ID))
}

func TestBadTenantRequestIsRefusedByField(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	job := jobIn(t, q, wire.Pending).Job
	for _, test := range []struct {
		route
		mentions string
	}{
		{route{"POST", "/jobs/batch", M{}}, "jobs"},
		{route{"POST", "/jobs/batch", M{"jobs": M{}}}, "jobs array"},
		{route{"POST", "/jobs/batch", M{"jobs": []any{nil}}}, "jobs[0]"},
		{route{"POST", "/jobs/batch", M{"jobs": q.Jobs(1), "jbos": 1}}, "jbos jobs"},
		{route{"POST", "/jobs/each", M{"jobs": "all"}}, "jobs array"},
		{route{"POST", "/jobs/cancel", M{"qeue": "other"}}, "qeue queue"},
		{route{"POST", "/jobs/cancel", M{"status": "completed"}}, "status pending"},
		{route{"POST", "/jobs/cancel", M{"queue": "a\x00"}}, "queue"},
		{route{"POST", "/jobs/cancel", M{"queue": ""}}, "queue"},
		{route{"POST", "/jobs/cancel", M{"created_before": "today"}}, "created_before"},
		{route{"POST", "/jobs/cancel", M{"limit": "ten"}}, "limit"},
		{route{"POST", "/dlq/replay", M{"task": "other"}}, "task task_name"},
		{route{"POST", "/dlq/replay", M{"task_name": "a\x00"}}, "task_name"},
		{route{"POST", "/queues/a%20b/pause", nil}, "queue"},
		{route{"POST", "/queues/a%00b/resume", nil}, "queue"},
		{route{"POST", "/queues/%FF/pause", nil}, "queue"},
		{route{"POST", "/queues/" + strings.Repeat("q", 129) + "/pause", nil}, "queue 128"},
		{route{"GET", "/jobs?limit=ten", nil}, "limit"},
		{route{"GET", "/jobs?offset=1.5", nil}, "offset"},
		{route{"GET", "/jobs?cursor=nonsense", nil}, "cursor"},
		{route{"GET", "/jobs?include_total=perhaps", nil}, "include_total"},
		{route{"GET", "/jobs?created_after=today", nil}, "created_after"},
		{route{"GET", "/jobs?queue=a%00", nil}, "queue"},
		{route{"GET", "/jobs?task_name=%FF", nil}, "task_name"},
		{route{"GET", "/jobs/" + job.ID + "/wait?wait_secs=long", nil}, "wait_secs"},
		{route{"GET", "/dlq?replayed=perhaps", nil}, "replayed"},
		{route{"GET", "/dlq?cursor=%00", nil}, "cursor"},
		{route{"GET", "/dlq/first", nil}, "id"},
		{route{"POST", "/dlq/99999999999999999999/replay", nil}, "id"},
	} {
		t.Run(test.path+" "+test.mentions, func(t *testing.T) {
			test.send(q.Tenant).Refused(t, http.StatusBadRequest, strings.Fields(test.mentions)...)
		})
	}
	require.Equal(t, []wire.Job{job}, q.Tenant.Jobs("").OK(t).Jobs)
	require.Len(t, q.Tenant.Queues().OK(t).Queues, 1)
}

func TestBadWorkerRequestIsRefusedByField(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := q.Start(t)
	queue, job, token := "/queues/"+q.Name, "/jobs/"+lease.Job.ID, lease.Token
	for _, test := range []struct {
		path  string
		body  M
		field string
	}{
		{"/queues/a%20b/lease", M{}, "queue"},
		{"/queues/a%00b/exchange", M{}, "queue"},
		{queue + "/lease", M{"max_jobs": "ten"}, "max_jobs"},
		{queue + "/lease", M{"wait_secs": 0.5}, "wait_secs"},
		{queue + "/exchange", M{"reports": M{}}, "reports"},
		{queue + "/exchange", M{"claim_id": 7}, "claim_id"},
		{job + "/heartbeat", M{"extend_secs": 30}, "lease_token"},
		{job + "/heartbeat", M{"lease_token": token}, "extend_secs"},
		{job + "/complete", M{"lease_token": 7}, "lease_token"},
		{job + "/complete", M{"lease_token": token, "result": "done"}, "result"},
		{job + "/complete", M{"lease_token": token, "result": raw("{\"a\":\"\xff\"}")}, "result"},
		{job + "/fail", M{"lease_token": token}, "error"},
		{job + "/fail", M{"lease_token": token, "error": "boom", "retryable": "no"}, "retryable"},
	} {
		t.Run(path.Base(test.path)+" "+test.field, func(t *testing.T) {
			message, err := route{"POST", test.path, test.body}.send(q.Worker).Refusal(http.StatusBadRequest)
			require.NoError(t, err)
			require.Regexp(t, "^validation error: .*"+test.field, message)
		})
	}
	require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
}

func TestUnknownIDIsNotFoundWhateverItsShape(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, id := range []string{unknownID, "nope", "%00", "%FF", "a%2Fb", strings.Repeat("9", 2000)} {
		job, letter := "/jobs/"+id, fmt.Sprint("/dlq/", math.MaxInt64)
		for _, route := range []route{
			{"GET", job, nil}, {"GET", job + "/attempts", nil}, {"GET", job + "/explain", nil}, {"GET", job + "/wait", nil},
			{"GET", job + "/events", nil}, {"POST", job + "/cancel", nil}, {"POST", job + "/promote", nil}, {"DELETE", job, nil},
			{"GET", letter, nil}, {"POST", letter + "/replay", nil}, {"DELETE", letter, nil},
		} {
			route.send(q.Tenant).Refused(t, http.StatusNotFound, "not found: ")
		}
		report := M{"lease_token": unknownID, "extend_secs": 30, "error": "boom"}
		for _, action := range []string{"/heartbeat", "/complete", "/fail"} {
			route{"POST", job + action, report}.send(q.Worker).Refused(t, http.StatusNotFound, "job not found: ")
		}
	}
}
