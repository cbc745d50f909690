package soak

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// The checker must see the real thing too, so this run's one fault is damage to the database.
func TestCheckerCatchesFaultsPlantedInARealRun(t *testing.T) {
	t.Parallel()
	_, e := soak(t, plan{seed: *seed, jobs: 500, faults: 1, lanes: [][]fault{{{"sabotage", sabotage}}}})
	found := check(e)
	for _, p := range []property{nothingLost, onePerKey, endsOnce, withinLimits, inOrder, oncePerTick, oncePerStep, countsAreRight} {
		require.Contains(t, found, p)
	}
}

func sabotage(f *fleet, _ *rand.Rand) {
	db := harness.Connect(f.t, f.db.URL)
	await := func(what, sql string) {
		wire.Eventually(f.t, what, func() bool { return db.Number(`SELECT count(*) FROM (`+sql+`) found`) > 0 })
	}
	for _, chosen := range []string{`queue = 'bulk' AND status = 'completed'`, `workflow_step = 'join' AND status = 'completed'`} {
		ids := `SELECT id FROM queueflow.job_status WHERE ` + chosen + ` LIMIT 1`
		await("there is a job to delete", ids)
		db.Exec(`DELETE FROM queueflow.jobs WHERE id = (` + ids + `)`)
	}
	await("there is a dead letter to delete", `TABLE queueflow.dead_letters`)
	db.Exec(`DELETE FROM queueflow.dead_letters`)

	for queue := range limits {
		require.NoError(f.t, f.client.Queues.SetSettings(f.t.Context(), queue, queueflow.QueueSettings{}))
	}
	lifted := db.Number(`SELECT ceil(extract(epoch FROM now()))::bigint`)

	// Keys are forgotten as soon as they are taken, and schedules go back to their last occurrence.
	db.Exec(`
		CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN DELETE FROM queueflow.idempotency_keys WHERE (tenant, key, scope) = (NEW.tenant, NEW.key, NEW.scope); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER forget AFTER INSERT ON queueflow.idempotency_keys INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION forget()`)
	const jobs = ` FROM queueflow.job_status `
	await("a key has made two jobs", `SELECT`+jobs+`WHERE idempotency_key LIKE 'keyed%' GROUP BY idempotency_key HAVING count(*) > 1`)
	wire.Eventually(f.t, "an occurrence has fired twice", func() bool {
		db.Exec(`UPDATE queueflow.schedules SET next_run_at = next_run_at - interval '1 second' WHERE next_run_at > now()`)
		return db.Number(`SELECT count(*) - count(DISTINCT metadata::text)`+jobs+`WHERE metadata ->> 'cron_id' IS NOT NULL`) > 0
	})
	await("bursts have met no limit", fmt.Sprint(`SELECT`, jobs, `WHERE queue = 'fifo' AND created_at > to_timestamp(`, lifted, `) HAVING count(*) > 32`))
}
