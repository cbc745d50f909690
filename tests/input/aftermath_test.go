package input

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

const live = `SELECT (SELECT count(*) FROM queueflow.job_status WHERE completed_at IS NULL) + (SELECT count(*) FROM queueflow.notes)`

// seeEverythingThrough takes whatever is stored through the rest of its life. SQL only finds it,
// and brings its future forward.
func (b barrage) seeEverythingThrough(t *testing.T) {
	b.fireSchedules(t)
	require.Greater(t, b.db.Number(`SELECT count(*) FROM queueflow.jobs WHERE tenant = 'acme'`), 150, "too little was accepted")
	b.showAll(t, `SELECT tenant, id::text FROM queueflow.jobs WHERE tenant = 'acme'`, "/api/v1/jobs/%s/explain", "/ui/jobs/%s")

	b.work(t) // under whatever limits were set
	b.each(t, `SELECT tenant, queue, key FROM queueflow.key_overrides`, func(c wire.Client, row []string) { c.DeleteOverride(row[0], row[1]).OK(t) })
	b.each(t, `SELECT tenant, queue FROM queueflow.queues WHERE limited OR paused_until IS NOT NULL`, func(c wire.Client, row []string) {
		c.PutSettings(row[0], M{}).OK(t)
		c.Resume(row[0]).OK(t)
	})
	b.each(t, `SELECT tenant, id::text, signal FROM queueflow.workflows w JOIN queueflow.steps ON workflow_id = id WHERE signal <> '' AND w.status = 'running'`,
		func(c wire.Client, row []string) {
			send(t, c, http.MethodPost, wire.Prefix+"/workflows/"+row[0]+"/signals/"+url.PathEscape(row[1]), raw(b.one(objects)))
		})
	b.drain(t)
	b.showAll(t, `SELECT tenant, id::text FROM queueflow.workflows`, "/api/v1/workflows/%s/steps", "/api/v1/workflows/%s/diagram", "/ui/workflows/%s")
	b.showAll(t, `SELECT tenant, job_id::text FROM (TABLE queueflow.job_progress) p JOIN queueflow.jobs ON id = job_id`, "/api/v1/jobs/%s/attempts", "/ui/jobs/%s")
	b.listAll(t)

	b.each(t, `SELECT tenant, id::text FROM queueflow.dead_letters WHERE replayed_at IS NULL`, func(c wire.Client, row []string) {
		require.Equal(t, http.StatusCreated, send(t, c, http.MethodPost, wire.Prefix+"/dlq/"+row[0]+"/replay", nil).Status)
	})
	b.each(t, `SELECT tenant, id::text FROM queueflow.workflows WHERE status = 'failed' AND parent_id IS NULL`, func(c wire.Client, row []string) {
		c.RetryWorkflow(row[0]).OK(t)
	})
	b.drain(t)
	require.Zero(t, b.db.Number(`SELECT count(*) FROM queueflow.workflows WHERE status = 'running'`))

	b.server.Stop()
	b.start(t, "--retention-hours=0.0001", "--dlq-retention-hours=0.0001", "--retention-interval-secs=0.1")
	for _, table := range []string{"workflows", "jobs", "dead_letters", "context_parts", "job_tags", "idempotency_keys"} {
		wire.Eventually(t, "retention has emptied "+table, func() bool { return b.db.Number(`SELECT count(*) FROM queueflow.`+table) == 0 })
	}
}

func (b barrage) rows(t *testing.T, sql string) [][]string {
	rows, _ := b.db.Conn.Query(t.Context(), sql) // the error comes with the rows
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]string, error) {
		values, err := row.Values()
		return wire.Map(values, func(v any) string { return v.(string) }), err
	})
	require.NoError(t, err)
	return all
}

// each acts on the rest of each row, as the tenant in its first column.
func (b barrage) each(t *testing.T, sql string, act func(tenant wire.Client, row []string)) {
	tokens := map[string]string{harness.Acme: harness.AcmeToken, harness.Globex: harness.GlobexToken}
	for _, row := range b.rows(t, sql) {
		act(b.Tenant.As(tokens[row[0]]), row[1:])
	}
}

func (b barrage) showAll(t *testing.T, sql string, paths ...string) {
	b.each(t, sql, func(c wire.Client, row []string) {
		for _, path := range paths {
			fetch(t, browser(c), fmt.Sprintf(path, url.PathEscape(row[0])))
		}
	})
}

func (b barrage) listAll(t *testing.T) {
	b.each(t, `SELECT DISTINCT tenant FROM queueflow.jobs`, func(c wire.Client, _ []string) {
		for _, list := range []string{"/jobs", "/workflows", "/dlq", "/dlq/groups", "/cron", "/queues"} {
			for cursor, more := "", true; more; {
				_, cursor, more = strings.Cut(string(fetch(t, c, wire.Prefix+list+"?limit=100&cursor="+cursor)), `"next_cursor":"`)
				cursor, _, _ = strings.Cut(cursor, `"`)
			}
		}
		for _, page := range []string{"", "queues", "jobs", "dead-letters", "workflows", "schedules"} {
			fetch(t, browser(c), "/ui/"+page)
		}
	})
	fetch(t, wire.Client{}, b.server.MetricsURL+"/metrics")
}

func (b barrage) fireSchedules(t *testing.T) {
	b.listAll(t)
	b.showAll(t, `SELECT tenant, id::text FROM queueflow.schedules WHERE tenant = 'acme'`, "/api/v1/cron/%s/next", "/ui/schedules/%s")
	b.db.Exec(`UPDATE queueflow.schedules SET next_run_at = now(), last_enqueued_at = NULL`)
	wire.Eventually(t, "every schedule has fired", func() bool {
		return b.db.Number(`SELECT count(*) FROM queueflow.schedules WHERE last_enqueued_at IS NULL AND NOT paused`) == 0
	})
	b.db.Exec(`DELETE FROM queueflow.schedules`)
}

func (b barrage) drain(t *testing.T) {
	for last := -1; last != 0; {
		wire.Eventually(t, "fewer jobs are left", func() bool {
			b.work(t)
			left := b.db.Number(live)
			changed := left != last
			last = left
			return changed
		})
	}
}

// work makes everything due and every lease expire, then serves each queue once.
func (b barrage) work(t *testing.T) {
	const due, expired = "due = now()", "expires_at = '2000-01-01', term_secs = 0"
	for table, change := range map[string]string{"scheduled": due, "notes": due, "leases": expired, "leased_bundles": expired} {
		b.db.Exec(fmt.Sprintf(`UPDATE queueflow.%s SET %s WHERE ctid = ANY (ARRAY(SELECT ctid FROM queueflow.%[1]s FOR UPDATE SKIP LOCKED))`, table, change))
	}
	for _, row := range b.rows(t, `SELECT DISTINCT queue FROM queueflow.job_status WHERE status IN ('pending', 'retrying')`) {
		q, reports := wire.Queue{Name: row[0], Worker: b.Worker}, []M{}
		for _, lease := range q.Take(t, 1000) {
			if report := b.report(lease); report != nil {
				reports = append(reports, report)
			}
		}
		for _, code := range q.Report(t, reports...).Codes() {
			require.Contains(t, []int{http.StatusNoContent, http.StatusConflict}, code) // a timeout may have come first
		}
	}
}

// report lets a job's first delivery fail or expire, and most jobs die at the next. Replays complete.
func (b barrage) report(lease wire.Lease) M {
	failure := M{"error": raw(quote(b.one(texts)))}
	switch j := lease.Job; {
	case j.TenantID != harness.Acme || strings.Contains(string(j.Metadata), "replayed_from_dead_letter") || b.IntN(4) == 0:
		return lease.Report("complete", M{"result": raw(b.one(objects))})
	case j.DeliveryCount > 1:
		return lease.Report("fail", failure, wire.Permanent)
	case b.IntN(2) == 0:
		return lease.Report("fail", failure)
	}
	return nil
}
