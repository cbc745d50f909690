package sqlenqueue_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestARollbackLeavesNothingAndTheCallerKeepsItsSettings(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	for _, isolation := range []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"} {
		s.exec(conn, `BEGIN ISOLATION LEVEL `+isolation)
		s.mustEnqueue(conn, `{"idempotency_key":"k","dedupe":{"key":"k"},"tags":["a"]}`)
		var seqscan string
		require.NoError(t, conn.QueryRow(t.Context(), `SHOW enable_seqscan`).Scan(&seqscan))
		require.Equal(t, "on", seqscan)
		s.exec(conn, `ROLLBACK`)
	}
	require.Equal(t, json.Number("0"), s.ok("GET", "/stats", "")["jobs_created"])
	require.Empty(t, s.ok("GET", "/queues", "")["queues"])
}

func TestAnOpenTransactionBlocksNothingAndItsLateJobsAreLimited(t *testing.T) {
	s := newScene(t)
	conn := s.connect()
	const options = `{"config":{"queue":"new","key":"k"}}`
	s.exec(conn, `BEGIN`)
	late := s.mustEnqueue(conn, options)
	s.mustEnqueue(conn, options)

	s.ok("POST", "/jobs", `{"task_name":"t","config":{"queue":"new"}}`)
	s.ok("POST", "/queues/new/pause", "")
	s.ok("POST", "/queues/new/resume", "")
	s.ok("PUT", "/queues/new/settings", `{"key_concurrency":1}`)
	require.Len(t, s.lease("new", `{"max_jobs":10}`), 1)

	committed := make(chan error)
	go func() {
		time.Sleep(300 * time.Millisecond) // so that the worker is likely to be waiting
		_, err := conn.Exec(t.Context(), `COMMIT`)
		committed <- err
	}()
	require.Equal(t, []string{late}, s.lease("new", `{"max_jobs":10,"wait_secs":30}`))
	require.NoError(t, <-committed)
	require.Empty(t, s.lease("new", `{"max_jobs":10}`))
}

func TestOneOfFiftyWinsAKeyWhoseFirstTakerRollsBack(t *testing.T) {
	s := newScene(t)
	const options = `{"dedupe":{"key":"k"}}`
	conns := make([]*pgx.Conn, 50)
	for i := range conns {
		conns[i] = s.connect()
	}
	s.exec(conns[0], `BEGIN`)
	lost := s.mustEnqueue(conns[0], options)
	ids := wire.Race(len(conns), func(i int) string {
		if i == 0 {
			time.Sleep(300 * time.Millisecond) // so that the others are likely to be waiting
			_, err := conns[0].Exec(t.Context(), `ROLLBACK`)
			assert.NoError(t, err)
		}
		id, err := s.enqueue(conns[i], harness.Acme, "t", `{}`, options)
		assert.NoError(t, err)
		return id
	})
	require.NotContains(t, ids, lost)
	require.Equal(t, slices.Compact(ids), s.lease("default", `{"max_jobs":100}`))
}

func TestTheDocumentedRoleCanOnlyEnqueueForItsTenant(t *testing.T) {
	s := newScene(t)
	page, err := os.ReadFile("../../docs/sql.md")
	require.NoError(t, err)
	role := "shop_" + strings.ToLower(rand.Text())
	owner, conn := s.connect(), s.connect()
	s.exec(owner, strings.ReplaceAll(regexp.MustCompile("CREATE ROLE[^`]*").FindString(string(page)), "shop", role))
	t.Cleanup(func() {
		_, err := owner.Exec(context.Background(), `DROP OWNED BY `+role+`; DROP ROLE `+role)
		require.NoError(t, err)
	})

	s.exec(conn, `SET SESSION AUTHORIZATION `+role)
	id := s.mustEnqueue(conn, `{}`)
	_, err = s.enqueue(conn, harness.Globex, "t", `{}`, `{}`)
	require.ErrorContains(t, err, "may not enqueue")
	for _, sql := range []string{
		`SELECT * FROM queueflow.job_status`,
		`SELECT * FROM queueflow.jobs`,
		`INSERT INTO queueflow.enqueue_grants VALUES (current_user, 'globex')`,
		`SELECT queueflow.has_claimable('default')`,
		`SELECT queueflow.cancel_jobs(ARRAY['` + id + `'::uuid], '{pending}', 'no')`,
		`CREATE TABLE queueflow.mine ()`,
	} {
		_, err := conn.Exec(t.Context(), sql)
		require.ErrorContains(t, err, "permission denied", sql)
	}
	require.Equal(t, []string{id}, s.lease("default", `{}`))

	var definers []string
	require.NoError(t, owner.QueryRow(t.Context(),
		`SELECT array_agg(proname::text) FROM pg_proc WHERE pronamespace = 'queueflow'::regnamespace AND prosecdef`).Scan(&definers))
	require.Equal(t, []string{"enqueue"}, definers, "every other function runs with its caller's rights")

	s.exec(owner, `REVOKE EXECUTE ON FUNCTION queueflow.enqueue FROM `+role)
	_, err = s.enqueue(conn, harness.Acme, "t", `{}`, `{}`)
	require.ErrorContains(t, err, "permission denied for function")
}
