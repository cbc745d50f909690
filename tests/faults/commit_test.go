package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// holdCreate starts creating a job through q and stalls that transaction at
// its commit, with its id chosen and its rows written, until commit is called.
// It stalls by sleeping, because a lock would trip the server's lock timeout.
func holdCreate(t *testing.T, databaseURL string, q wire.Queue, options ...wire.Option) (create wire.Call[wire.Created], commit func()) {
	t.Helper()
	db := harness.Connect(t, databaseURL)
	db.Exec(`
		CREATE TABLE public.gate AS SELECT;
		CREATE FUNCTION public.wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			WHILE EXISTS (SELECT FROM public.gate) LOOP
				PERFORM pg_sleep(0.02);
			END LOOP;
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON queueflow.jobs INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW::text LIKE '%held-at-commit%') EXECUTE FUNCTION public.wait_at_gate()`)
	commit = func() { db.Exec("DELETE FROM public.gate") }
	t.Cleanup(commit)

	create = wire.Begin(q.Tenant, func(tenant wire.Client) wire.Reply[wire.Created] {
		return tenant.Create(q.Job(append(options, M{"task_name": "held-at-commit"})...))
	})
	db.Await("the commit is held", "wait_event = 'PgSleep'")
	return create, commit
}

func TestJobThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL)
	a.Worker.Complete(a.Start(t), nil).OK(t)
	late, commit := holdCreate(t, databaseURL, a)

	// Claims and the count roll-up move on past the job's id and time.
	for range 5 {
		ids := b.Fill(t, 100)
		leases := b.Take(t, 1000)
		require.Equal(t, ids, leases.IDs())
		b.Report(t, leases.Reports("complete")...)
	}
	awaitJanitor(t, b)
	created := b.Tenant.Stats().OK(t).JobsCreated
	poll := b.Poll()
	commit()

	id := late.Reply().OK(t).JobID
	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
	require.Equal(t, []string{id}, b.Tenant.Jobs("status=running").OK(t).IDs())
	require.Equal(t, created+1, b.Tenant.Stats().OK(t).JobsCreated)
}

func TestCreateBlockedOnItsKeyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	databaseURL, key := testdb.New(t), M{"idempotency_key": "contested"}
	a, b := twoServers(t, databaseURL)
	a.Worker.Complete(a.Start(t), nil).OK(t)
	first, commit := holdCreate(t, databaseURL, a, key)
	second := wire.Begin(b.Tenant, func(tenant wire.Client) wire.Reply[wire.Created] { return tenant.Create(b.Job(key)) })
	harness.Connect(t, databaseURL).Await("the second create is blocked", "wait_event_type = 'Lock'")

	b.Worker.Complete(b.Start(t, M{"idempotency_key": "free"}), nil).OK(t)
	commit()
	require.Equal(t, first.Reply().OK(t), second.Reply().OK(t))
}
