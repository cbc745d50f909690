package sqlenqueue_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func nested(depth int) string {
	return strings.Repeat(`{"\"[":`, depth) + "1" + strings.Repeat("}", depth)
}

func padded(bytes int) string { return `{"a":"` + strings.Repeat("x", bytes-8) + `"}` }

const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

// A case with `blames` is refused, by a message that names that field.
var cases = []struct{ task, payload, options, blames string }{
	{},
	{payload: `null`, options: `"config":null,"run_at":null,"tags":null,"dedupe":null,"metadata":null`},
	{task: "ταξίδι 1", payload: ` {"big":123456789012345678901234567890,"nul":"\u0000","half":"\ud800"} `},
	{payload: nested(128)},
	{payload: padded(1 << 20)},
	{options: `"config":{"queue":"a/b","priority":-2147483648,"max_retries":0,"retry_delay_secs":1,"retry_max_delay_secs":2,"retry_backoff":"linear","jitter_factor":0.25,"timeout":9}`},
	{options: `"config":{"timeout":9,"timeout_secs":9,"key":"k","enforce_timeout":true,"start_by":"2099-01-01T02:00:00.5+02:00"}`},
	{options: `"config":{"enforce_timeout":false},"tags":[],"idempotency_key":"  ","metadata":{}`},
	{options: `"run_at":"2099-01-01 00:00:00z","metadata":{"a":[1,{"b":null}]},"tags":["b","a","b"],"traceparent":"` + trace + `"`},
	{options: `"run_at":"2001-01-01T00:00:00Z","idempotency_key":" \u00a0order 1\n"`},
	{options: `"dedupe":{"key":"u"}`},
	{options: `"dedupe":{"key":"t","mode":"throttle","secs":0.5}`},

	{task: "\u2003", blames: "task_name"},
	{task: "a\u0085b", blames: "task_name"},
	{task: strings.Repeat("é", 128), blames: "task_name"},
	{payload: `[]`, blames: "payload"},
	{payload: nested(129), blames: "payload"},
	{payload: padded(1<<20 + 1), blames: "payload"},
	{options: `"runat":1`, blames: "runat"},
	{options: `"run_at":"2099-01-01"`, blames: "run_at"},
	{options: `"run_at":"2099-02-30T00:00:00Z"`, blames: "run_at"},
	{options: `"run_at":"9999-12-31T23:00:00-05:00"`, blames: "run_at"},
	{options: `"run_at":5`, blames: "run_at"},
	{options: `"config":[]`, blames: "config"},
	{options: `"config":{"retries":1}`, blames: "config.retries"},
	{options: `"config":{"queue":"a b"}`, blames: "config.queue"},
	{options: `"config":{"queue":".."}`, blames: "config.queue"},
	{options: `"config":{"queue":""}`, blames: "config.queue"},
	{options: `"config":{"priority":2147483648}`, blames: "config.priority"},
	{options: `"config":{"max_retries":1001}`, blames: "config.max_retries"},
	{options: `"config":{"max_retries":1.5}`, blames: "config.max_retries"},
	{options: `"config":{"max_retries":"1"}`, blames: "config.max_retries"},
	{options: `"config":{"retry_delay_secs":-1}`, blames: "config.retry_delay_secs"},
	{options: `"config":{"retry_max_delay_secs":2592001}`, blames: "config.retry_max_delay_secs"},
	{options: `"config":{"retry_backoff":"random"}`, blames: "config.retry_backoff"},
	{options: `"config":{"jitter_factor":1.1}`, blames: "config.jitter_factor"},
	{options: `"config":{"timeout":0}`, blames: "config.timeout"},
	{options: `"config":{"timeout":1,"timeout_secs":2}`, blames: "config.timeout"},
	{options: `"config":{"key":" "}`, blames: "config.key"},
	{options: `"config":{"enforce_timeout":1}`, blames: "config.enforce_timeout"},
	{options: `"config":{"start_by":"2099-01-01T00:00:00Z"},"run_at":"2099-01-01T00:00:00Z"`, blames: "config.start_by"},
	{options: `"idempotency_key":"a\tb"`, blames: "idempotency_key"},
	{options: `"metadata":1`, blames: "metadata"},
	{options: `"metadata":{"queueflow":1}`, blames: "metadata.queueflow"},
	{options: `"metadata":` + padded(65<<10), blames: "metadata"},
	{options: `"tags":"a"`, blames: "tags"},
	{options: `"tags":["a",null]`, blames: "tags[1]"},
	{options: `"tags":[` + strings.Repeat(`"a",`, 20) + `"a"]`, blames: "tags"},
	{options: `"dedupe":{}`, blames: "dedupe.key"},
	{options: `"dedupe":{"key":"k","mode":"once"}`, blames: "dedupe.mode"},
	{options: `"dedupe":{"key":"k","secs":1}`, blames: "dedupe.secs"},
	{options: `"dedupe":{"key":"k","mode":"debounce"}`, blames: "dedupe.secs"},
	{options: `"dedupe":{"key":"k","mode":"debounce","secs":1},"run_at":"2099-01-01T00:00:00Z"`, blames: "run_at"},
	{options: `"traceparent":"00-` + strings.Repeat("0", 32) + `-b7ad6b7169203331-01"`, blames: "traceparent"},
}

// Each path has a database of its own, so that a key in one does not answer for the other.
func TestSQLAndHTTPGiveTheSameAnswers(t *testing.T) {
	flags := []string{"--default-queue", "inbox"}
	bySQL := newScene(t, flags...)
	byHTTP := scene{T: t, server: harness.Start(t, testdb.New(t), flags...)}
	conn := bySQL.connect()
	shown := func(s scene, id any) map[string]any {
		j := s.ok("GET", fmt.Sprint("/jobs/", id), "")
		if j["scheduled_at"] == j["created_at"] {
			delete(j, "scheduled_at")
		}
		delete(j, "id")
		delete(j, "created_at")
		return j
	}

	accepted := 0
	for i, c := range cases {
		task, payload := cmp.Or(c.task, "t"), cmp.Or(c.payload, "{}")
		quoted, err := json.Marshal(task)
		require.NoError(t, err)
		body := strings.TrimSuffix(fmt.Sprintf(`{"task_name":%s,"payload":%s,%s`, quoted, payload, c.options), ",") + "}"
		status, reply := byHTTP.call("POST", "/jobs", body)
		id, err := bySQL.enqueue(conn, harness.Acme, task, payload, "{"+c.options+"}")
		if c.blames == "" {
			require.NoError(t, err, "case %d", i)
			require.Equal(t, http.StatusCreated, status, "case %d: %v", i, reply)
			require.Equal(t, shown(byHTTP, reply["job_id"]), shown(bySQL, id), "case %d", i)
			accepted++
			continue
		}
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		require.NotNil(t, refusal, "case %d", i)
		require.Equal(t, []any{http.StatusBadRequest, "22023"}, []any{status, refusal.Code}, "case %d: %v", i, err)
		require.Contains(t, reply["error"], c.blames)
		require.Contains(t, refusal.Message, c.blames)
	}
	require.Equal(t, json.Number(fmt.Sprint(accepted)), bySQL.ok("GET", "/stats", "")["jobs_created"])
}

func TestKeysAreSharedWithHTTP(t *testing.T) {
	s := newScene(t)
	for _, options := range []string{`"idempotency_key":"k"`, `"dedupe":{"key":"k"}`} {
		first := s.ok("POST", "/jobs", `{"task_name":"t",`+options+`}`)["job_id"]
		require.Equal(t, first, s.mustEnqueue(s.connect(), "{"+options+"}"))
	}
}
