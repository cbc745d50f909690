package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
)

func (b *bench) putSchedule(name string, payload job.Object) job.ID {
	definition := schedule.Definition{Expr: "@every 24h", CreateJob: job.CreateJob{Task: name, Payload: payload}}
	return must(b.PutSchedule(b.ctx, must(definition.Plan(acme, name, mail)))).ID
}

func (b *bench) makeSchedulesDue() { b.sql(`UPDATE queueflow.schedules SET next_run_at = now()`) }

func TestOneBadScheduleHoldsUpNoOther(t *testing.T) {
	b := newBench(t)
	for i := range 20 {
		b.putSchedule(fmt.Sprint("s", i), nil)
	}
	b.makeSchedulesDue()
	b.sql(`UPDATE queueflow.schedules SET expr = 'soon' WHERE name = 's1'`)
	b.sql(`UPDATE queueflow.schedules SET timezone = 'Mars/Olympus' WHERE name = 's2'`)
	b.sql(`UPDATE queueflow.schedules SET job = '{"task_name": ' WHERE name = 's3'`)
	b.sql(`ALTER TABLE queueflow.jobs ADD CONSTRAINT picky CHECK (task NOT IN ('s0', 's13'))`)

	require.ErrorContains(t, b.FireDue(b.ctx), "picky")
	require.Equal(t, 15, b.number(`SELECT count(*) FROM queueflow.jobs`))
	enabled := 0
	for _, c := range must(b.Schedules(b.ctx, acme, job.Filter{}, Paging{Limit: 100})).Items {
		if c.Show().Enabled {
			enabled++
		}
	}
	require.Equal(t, 17, enabled, "only those that cannot be read are disabled")

	b.sql(`ALTER TABLE queueflow.jobs DROP CONSTRAINT picky`)
	b.ok(b.FireDue(b.ctx))
	require.Equal(t, 17, b.number(`SELECT count(*) FROM queueflow.jobs`))
	b.putSchedule("s3", nil)
	require.False(t, must(b.ScheduleNamed(b.ctx, acme, "s3")).Ended, "defining it again mends it")
}

func TestAScheduleThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	b := newBench(t)
	for i := range 5 {
		b.putSchedule(fmt.Sprint("s", i), nil)
	}
	b.makeSchedulesDue()
	blocked := must(b.ScheduleNamed(b.ctx, acme, "s2"))
	holder := b.begin(t, pgx.TxOptions{})
	must(holder.Exec(b.ctx, `INSERT INTO queueflow.idempotency_keys (holder, tenant, key, scope) VALUES (gen_random_uuid(), $1, $2, 'cron')`,
		acme, must(blocked.Fire(blocked.NextRunAt)).IdempotencyKey))

	require.ErrorContains(t, b.FireDue(b.ctx), blocked.ID.String())
	require.Equal(t, 4, b.number(`SELECT count(*) FROM queueflow.jobs`))
	b.ok(holder.Rollback(b.ctx))
	b.ok(b.FireDue(b.ctx))
	require.Equal(t, 5, b.number(`SELECT count(*) FROM queueflow.jobs`))
}

func TestLargeSchedulesAreFiredAndListedAFewAtATime(t *testing.T) {
	b := newBench(t)
	const schedules = 10
	for i := range schedules {
		b.putSchedule(fmt.Sprint("s", i), job.Object(`{"pad":"`+strings.Repeat("x", job.MaxObjectBytes-10)+`"}`))
	}
	require.NotNil(t, must(b.Schedules(b.ctx, acme, job.Filter{}, Paging{Limit: schedules})).Next)
	b.makeSchedulesDue()
	require.Len(t, must(b.fire(b.ctx, fireBatch, nil)), fireBatchBytes/job.MaxObjectBytes)
	b.ok(b.FireDue(b.ctx))
	require.Equal(t, schedules, b.number(`SELECT count(*) FROM queueflow.jobs`))
}

func TestAJobsKeyCannotSuppressAFiring(t *testing.T) {
	b := newBench(t)
	b.putSchedule("report", nil)
	b.makeSchedulesDue()
	due := must(b.ScheduleNamed(b.ctx, acme, "report"))
	key := fmt.Sprintf("cron:%s:%d", due.ID, due.NextRunAt.Unix())
	b.enqueue(keyed(key))
	b.ok(b.FireDue(b.ctx))
	require.Equal(t, 2, b.number(`SELECT count(*) FROM queueflow.jobs WHERE idempotency_key = $1`, key))
}

func TestSchedulesCostTheSameAmongMany(t *testing.T) {
	m := newMetered(t)
	measure := func(name string) map[string]cost {
		costs := map[string]cost{}
		var id job.ID
		costs["put"] = m.cost(func() { id = m.putSchedule(name, nil) })
		costs["probe"] = m.cost(func() {
			_, exists, err := m.UntilNextFiring(m.ctx)
			require.True(t, exists, err)
		})
		m.sql(`UPDATE queueflow.schedules SET next_run_at = now() WHERE id = $1`, uuidOf(id))
		costs["fire"] = m.cost(func() { m.ok(m.FireDue(m.ctx)) })
		costs["list"] = m.cost(func() { must(m.Schedules(m.ctx, acme, job.Filter{}, Paging{Limit: 1})) })
		costs["pause"] = m.cost(func() { m.ok(m.PauseSchedule(m.ctx, acme, id)) })
		costs["delete"] = m.cost(func() { m.ok(m.DeleteScheduleNamed(m.ctx, acme, name)) })
		return costs
	}
	m.sql(`ANALYZE queueflow.schedules`)
	measure("warm-up")
	small := measure("among few")
	m.sql(`
		INSERT INTO queueflow.schedules
		SELECT gen_random_uuid(), now(), now() + (n % 2 * 2 - 1) * interval '1 year', NULL, n % 2 = 0, false, $1, n, '@yearly', 'UTC', $2, '{}'
		FROM generate_series(1, $3::integer) n`, acme, mail, many)
	for name, large := range measure("among many") {
		requireFlat(t, small[name], large, name)
	}
}
