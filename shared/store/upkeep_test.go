package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/migrations"
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/metrics"
)

func TestMassExpiryIsReclaimedInBatchesAroundLiveLeases(t *testing.T) {
	m := newMetered(t)
	m.fill(many, retries(1))
	live := m.claim(1000)[500]
	for len(m.claim(1000)) > 0 {
		continue
	}
	m.expireLeases()
	m.report(job.Heartbeat, live)

	const batch = 500
	work := m.cost(func() { require.Equal(t, many-1, must(m.ReclaimExpired(m.ctx, batch))) })
	require.GreaterOrEqual(t, work.trips, int64(many/batch))
	require.Less(t, work.maxPages, int64(batch*60), "no batch walks what earlier ones left")
	m.report(job.Complete, live)

	j := m.claim(1)[0].Job
	require.Equal(t, []any{int32(2), int32(0), leaseExpired}, []any{j.DeliveryCount, j.RetryCount, *j.Error})
}

func TestLeasesGetOneTermOfGraceAfterAnOutage(t *testing.T) {
	b := newBench(t)
	b.enqueue()
	b.claim(1)
	b.expireLeases()
	b.sql(`UPDATE queueflow.leases SET term_secs = 1`)
	b.sql(`UPDATE queueflow.presence SET seen_at = now() - interval '1 minute'`)
	require.Zero(t, must(b.ReclaimExpired(b.ctx, 10)), "the handlers are down")

	b.ok(b.MarkPresent(b.ctx))
	require.Zero(t, must(b.ReclaimExpired(b.ctx, 10)), "they have only just come back")

	b.eventually("the lease is reclaimed", func() bool {
		b.ok(b.MarkPresent(b.ctx))
		return must(b.ReclaimExpired(b.ctx, 10)) == 1
	})
}

func TestAHerdIsPromotedWholeButNeverEarly(t *testing.T) {
	b := newBench(t)
	b.fill(2500, after(time.Hour))
	b.fill(3, after(time.Hour), on("other"))
	b.ok(b.PromoteDue(b.ctx, 1000))
	require.Empty(t, b.claim(1))
	b.sql(`UPDATE queueflow.scheduled SET due = now() - interval '1 minute'`)
	stats := must(b.Queues(b.ctx, acme))[0]
	require.Equal(t, []int64{2500, 0}, []int64{stats.Pending, stats.Scheduled}, "a due job is pending wherever it is")
	require.GreaterOrEqual(t, *stats.OldestAgeSecs, int64(60))

	b.ok(b.PromoteDue(b.ctx, 1000))
	require.Equal(t, 2503, b.jobsIn("ready"))
}

func (b *bench) age(hours int) {
	b.sql(`UPDATE queueflow.jobs SET created_at = created_at - make_interval(hours => $1) WHERE id IN (SELECT id FROM queueflow.outcomes)`, hours)
	b.sql(`UPDATE queueflow.outcomes SET created_at = created_at - make_interval(hours => $1), finished_at = finished_at - make_interval(hours => $1)`, hours)
	b.sql(`UPDATE queueflow.dead_letters SET created_at = created_at - make_interval(hours => $1)`, hours)
	b.sql(`UPDATE queueflow.batch_keys SET created_at = created_at - make_interval(hours => $1)`, hours)
}

func TestRetentionKeepsWhatIsLiveRecentOrUnreplayed(t *testing.T) {
	b := newBench(t)
	keep := Retention{Finished: time.Hour}
	completed := b.enqueue(keyed("done"), retries(1))
	b.report(job.Fail, b.claim(1)...)
	b.drain(job.Complete)
	replayed, unreplayed := b.enqueue(retries(0)), b.enqueue(retries(0))
	b.drain(job.Fail)
	replay := must(b.ReplayMatching(b.ctx, acme, job.LetterFilter{}, 1, 0))[0].JobID
	batch, _, err := b.EnqueueOnce(b.ctx, "batch", []job.Draft{draft(), draft()})
	b.ok(err)
	b.ok(b.Cancel(b.ctx, acme, batch[0].ID))
	require.Zero(t, must(b.Purge(b.ctx, keep, 2)))

	b.age(2)
	require.Equal(t, 3, must(b.Purge(b.ctx, keep, 2)))
	for _, id := range []job.ID{completed, replayed, batch[0].ID} {
		_, err := b.Job(b.ctx, acme, id)
		require.Equal(t, fault.NotFound, fault.KindOf(err))
	}
	require.Equal(t, []job.Status{job.Failed, job.Pending}, []job.Status{b.get(unreplayed).Status, b.get(replay).Status})
	require.NotEqual(t, completed, b.enqueue(keyed("done")), "a key ends with its job")
	require.Equal(t, 1, b.number(`SELECT count(*) FROM queueflow.batch_keys`), "a batch's key lasts while any of its jobs does")

	b.ok(b.Cancel(b.ctx, acme, batch[1].ID))
	b.age(2)
	keep.DeadLetters = 3 * time.Hour
	require.Equal(t, 2, must(b.Purge(b.ctx, keep, 2)))
	require.Zero(t, b.number(`SELECT (SELECT count(*) FROM queueflow.batch_keys) + (SELECT count(*) FROM queueflow.dead_letters)`))
}

func TestARetentionStormIsClearedInSmallBatches(t *testing.T) {
	m := newMetered(t)
	m.fill(many)
	m.fill(many, after(0))
	m.drain(job.Complete)
	m.fill(many, retries(0))
	m.drain(job.Fail)
	m.vacuum()
	keep := Retention{Finished: time.Hour}
	require.Less(t, m.cost(func() { require.Zero(t, must(m.Purge(m.ctx, keep, 500))) }).pages, int64(150))

	const batch = 500
	keep.Finished = time.Microsecond
	work := m.cost(func() { require.Equal(t, 2*many, must(m.Purge(m.ctx, keep, batch))) })
	require.GreaterOrEqual(t, work.trips, int64(many/batch))
	require.Less(t, work.maxPages, int64(batch*60), "no batch walks what earlier ones left")
	m.vacuum()
	require.Less(t, m.cost(func() { must(m.Purge(m.ctx, keep, batch)) }).pages, int64(150), "kept dead letters are not read again")
}

func TestVacuumClearsTheTablesThatChurn(t *testing.T) {
	m := newMetered(t)
	m.fill(5000, after(0))
	m.drain(job.Complete)
	m.eventually("the dead rows are gone", func() bool {
		m.ok(m.Vacuum(m.ctx))
		return m.number(`SELECT count(*) FROM pg_stat_user_tables WHERE relname IN ('ready', 'leases') AND vacuum_count > 0 AND n_dead_tup = 0`) == 2
	})
	require.Zero(t, m.number(`SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'scheduled'`))
}

func TestABinaryRefusesASchemaThatItCannotServe(t *testing.T) {
	b := newBench(t)
	b.ok(b.CheckSchema(b.ctx))
	b.sql(`UPDATE queueflow.migrations SET version = 99`)
	require.ErrorContains(t, b.CheckSchema(b.ctx), "upgrade QueueFlow")
	require.ErrorContains(t, b.Migrate(b.ctx), "upgrade QueueFlow")
	b.sql(`DELETE FROM queueflow.migrations`)
	require.ErrorContains(t, b.CheckSchema(b.ctx), "migrate it first")
}

func TestAMigrationShutsOutOlderBinariesUnlessItSaysOtherwise(t *testing.T) {
	b := newBench(t)
	scripts := must(migrations.Scripts())
	compatible := fmt.Sprintf(`UPDATE queueflow.migrations SET compatible_from = %d WHERE version = (SELECT max(version) FROM queueflow.migrations)`, len(scripts))

	b.ok(b.migrate(b.ctx, append(scripts, compatible)))
	b.ok(b.CheckSchema(b.ctx))
	b.ok(b.Migrate(b.ctx))

	// A later compatible version does not undo one that is not.
	b.ok(b.migrate(b.ctx, append(scripts, compatible, `SELECT`, compatible)))
	require.ErrorContains(t, b.CheckSchema(b.ctx), fmt.Sprint("needs a binary that knows version ", len(scripts)+2))
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	b := newBench(t)
	scripts := must(migrations.Scripts())
	require.ErrorContains(t, b.migrate(b.ctx, append(scripts, `DROP TABLE queueflow.jobs CASCADE`, `SELECT 1/0`)), "division by zero")
	b.ok(b.CheckSchema(b.ctx))
	b.enqueue()
}

func TestTheViewShowsEveryJobToAPlainReader(t *testing.T) {
	b := newBench(t)
	b.enqueue(retries(0))
	b.drain(job.Fail)
	b.enqueue()
	b.drain(job.Complete)
	b.enqueue(after(time.Hour))
	b.fill(2)
	b.claim(1)

	reader := b.begin(t, pgx.TxOptions{})
	role := "reader_" + job.NewSecret().String()[:8]
	must(reader.Exec(b.ctx, `CREATE ROLE `+role+`; GRANT USAGE ON SCHEMA queueflow TO `+role+`;
		GRANT SELECT ON queueflow.job_status TO `+role+`; SET ROLE `+role))
	rows := must(pgx.CollectRows(must(reader.Query(b.ctx, `
		SELECT concat_ws(' ', status, payload ->> 'to', config ->> 'max_retries', result, error_message)
		FROM queueflow.job_status ORDER BY created_at`)), pgx.RowTo[string]))
	require.Equal(t, []string{
		"failed user@example.com 0 boom", "completed user@example.com 3 {}", "pending user@example.com 3",
		"running user@example.com 3", "pending user@example.com 3",
	}, rows)
}

func TestTalliesOutliveRetention(t *testing.T) {
	b := newBench(t)
	b.fill(2, retries(1))
	b.report(job.Complete, b.claim(1)...)
	b.drain(job.Fail)
	require.Equal(t, 2, must(b.Purge(b.ctx, Retention{time.Microsecond, time.Microsecond}, 10)))
	b.enqueue()
	b.ok(b.RollUpCounts(b.ctx))
	require.Equal(t, []metrics.Tally{{Queue: mail, Created: 3, Completed: 1, Failed: 1, Retried: 1}}, must(b.Snapshot(b.ctx)).Tallies)
}

func TestACheckupFindsTheDaemonAndWhatHoldsBackVacuum(t *testing.T) {
	b := newBench(t)
	fresh := must(b.Checkup(b.ctx))
	require.False(t, fresh.DaemonRunning())
	require.Nil(t, fresh.LongHolder())

	holder := must(b.pool.Begin(b.ctx))
	defer func() { b.ok(holder.Rollback(b.ctx)) }()
	must(holder.Exec(b.ctx, `SET LOCAL application_name = 'nightly report'; SELECT txid_current()`))
	b.ok(b.MarkDaemon(b.ctx))
	c := must(b.Checkup(b.ctx))
	require.True(t, c.DaemonRunning())
	require.Nil(t, c.LongHolder())

	c.At = c.At.Add(longHold + time.Second)
	require.False(t, c.DaemonRunning())
	require.Contains(t, c.LongHolder().Name, "nightly report")
}
