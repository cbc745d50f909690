package sqlenqueue_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestTheCallersSettingsDoNotChangeTheJob(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	s.exec(conn, `SET standard_conforming_strings = off; SET DateStyle = 'German, DMY'; SET TimeZone = 'Asia/Tokyo'; SET search_path = ''`)
	var id string
	require.NoError(t, conn.QueryRow(t.Context(),
		`SELECT queueflow.enqueue('acme', 't', options => '{"run_at": "2099-01-02T03:04:05Z"}')::text`).Scan(&id))
	require.Equal(t, "2099-01-02T03:04:05Z", s.ok("GET", "/jobs/"+id, "")["scheduled_at"])
}

func TestAKeyTakenSinceTheSnapshotIsASerializationFailure(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	for _, isolation := range []string{"REPEATABLE READ", "SERIALIZABLE"} {
		for _, options := range []string{`"idempotency_key":"` + isolation + `"`, `"dedupe":{"key":"` + isolation + `"}`} {
			s.exec(conn, `BEGIN ISOLATION LEVEL `+isolation+`; SELECT 1`)
			holder := s.ok("POST", "/jobs", `{"task_name":"t",`+options+`}`)["job_id"]
			_, err := s.enqueue(conn, harness.Acme, "t", `{}`, "{"+options+"}")
			require.ErrorContains(t, err, "40001", options)

			s.exec(conn, `ROLLBACK; BEGIN ISOLATION LEVEL `+isolation)
			require.Equal(t, holder, s.mustEnqueue(conn, "{"+options+"}"))
			s.exec(conn, `COMMIT`)
		}
	}
}

func TestAJobCommittedAfterItsLimitWasLiftedRuns(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	s.ok("PUT", "/queues/default/settings", `{"key_concurrency":1}`)
	s.exec(conn, `BEGIN`)
	late := s.mustEnqueue(conn, `{"config":{"key":"k"}}`)
	s.ok("PUT", "/queues/default/settings", `{}`)
	s.exec(conn, `COMMIT`)
	require.Equal(t, []string{late}, s.lease("default", `{"wait_secs":30}`))
}

// The debounce has locked the waiting job's row, which a claim must step over.
func TestAnOpenDebounceBlocksNoClaim(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	const options = `{"dedupe":{"key":"k","mode":"debounce","secs":0.000001}}`
	superseded, other := s.mustEnqueue(conn, options), s.mustEnqueue(conn, `{}`)
	s.exec(conn, `BEGIN`)
	latest := s.mustEnqueue(conn, options)
	require.Equal(t, []string{other}, s.lease("default", `{"max_jobs":10}`))
	s.exec(conn, `COMMIT`)
	require.Equal(t, []string{latest}, s.lease("default", `{"max_jobs":10,"wait_secs":30}`))
	require.Equal(t, "cancelled", s.ok("GET", "/jobs/"+superseded, "")["status"])
}
