package upgrades

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func jobsInEveryState(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	q.Worker.Complete(q.Start(t, M{"payload": M{"text": "naïve \x00 ☃"}, "tags": []string{"kept"}}), M{"total": 3}).OK(t)
	q.Worker.Fail(q.Start(t), "for good", wire.Permanent).OK(t)
	retrying := q.Start(t, wire.Config{"retry_delay_secs": 3600})
	q.Worker.Fail(retrying, "for now").OK(t)
	q.Tenant.Cancel(q.Enqueue(t)).OK(t)
	running := q.Start(t)
	delayed, pending := q.Enqueue(t, wire.RunIn(time.Hour)), q.Enqueue(t)
	filter := "queue=" + q.Name + "&include_total=true"
	jobs, letters, attempts := q.Tenant.Jobs(filter).OK(t), q.Tenant.DeadLetters(filter).OK(t), q.Tenant.Attempts(retrying.Job.ID).OK(t)
	require.Len(t, jobs.Jobs, 7)

	return func(t *testing.T, _ *harness.Database) {
		require.Equal(t, jobs, q.Tenant.Jobs(filter).OK(t))
		require.Equal(t, letters, q.Tenant.DeadLetters(filter).OK(t))
		require.Equal(t, attempts, q.Tenant.Attempts(retrying.Job.ID).OK(t))
		require.Len(t, q.Tenant.Jobs("tag=kept").OK(t).Jobs, 1)

		replay := q.Tenant.Replay(letters.DeadLetters[0].ID).OK(t).JobID
		q.Tenant.Promote(delayed).OK(t)
		q.Tenant.Promote(retrying.Job.ID).OK(t)
		require.ElementsMatch(t, []string{pending, replay, delayed, retrying.Job.ID}, q.Take(t, 10).IDs())
		// A new task and a new dead letter draw on the restored sequences.
		q.Worker.Fail(running, "for good", wire.Permanent).OK(t)
		q.Worker.Complete(q.Start(t, M{"task_name": "novel"}), nil).OK(t)
	}
}

func runningLeases(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	alive, abandoned := q.Start(t), q.Start(t, wire.RetryAtOnce)
	q.Worker.Heartbeat(alive, 600, M{"logs": []string{"half way"}}).OK(t)
	return func(t *testing.T, _ *harness.Database) {
		q.Worker.Heartbeat(abandoned, 1).OK(t)
		require.Equal(t, abandoned.Job.ID, q.Claim(t).Job.ID)
		q.Worker.Complete(abandoned, nil).Refused(t, http.StatusConflict)
		q.Worker.Complete(alive, nil).OK(t)
		require.Equal(t, []string{"half way"}, q.Tenant.Attempts(alive.Job.ID).OK(t).Attempts[0].Logs)
	}
}

func limitsInUse(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	q.Set(t, M{"fifo": "hold", "rate": wire.Rate(3, time.Hour)})
	ids := q.Fill(t, 4, wire.Key("line"))
	head := q.Claim(t)
	return func(t *testing.T, _ *harness.Database) {
		q.Enqueue(t, wire.Key("line"))
		for _, next := range ids[1:3] {
			require.Empty(t, q.Take(t, 10), "the key is busy")
			q.Worker.Complete(head, nil).OK(t)
			head = q.Claim(t)
			require.Equal(t, next, head.Job.ID)
		}
		q.Worker.Complete(head, nil).OK(t)
		require.Empty(t, q.Take(t, 10), "the rate counts the start from before the dump")
	}
}

func aSchedule(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	q.Schedule(t, "tick", "@every 1s")
	fired := map[time.Time]bool{q.Claim(t).Job.Firing(t).DueAt: true}
	return func(t *testing.T, _ *harness.Database) {
		for due, restored := (time.Time{}), time.Now(); due.Before(restored); fired[due] = true {
			due = q.Claim(t).Job.Firing(t).DueAt
			require.NotContains(t, fired, due)
		}
	}
}

func aWorkflowInMidFlight(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	flow := q.Launch(t, q.Step("split"), q.Step("each", wire.After("split"), wire.Over("split.items")),
		wire.Gate("approve", wire.After("each")), q.Step("join", wire.After("approve")))
	q.CompleteStep(t, "split", M{"items": []int{1, 2}})
	items := q.Gather(t, 2)
	q.Worker.Complete(items[0], M{"done": "before"}).OK(t)
	q.Tenant.Signal(flow.ID, "approve", M{"by": "early bird"}).OK(t)
	return func(t *testing.T, _ *harness.Database) {
		q.Worker.Complete(items[1], M{"done": "after"}).OK(t)
		payload := q.CompleteStep(t, "join", nil).Payload
		for _, result := range []string{"before", "after", "early bird"} {
			require.Contains(t, payload, result)
		}
		flow.Await(t, "completed")
	}
}

func takenKeys(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	create := func(t *testing.T) []string {
		keyed := q.Tenant.Keyed("once")
		return append(keyed.CreateBatch(q.Jobs(2)...).OK(t).JobIDs, keyed.Create(q.Job()).OK(t).JobID,
			keyed.CreateWorkflow(wire.Define(q.Step("only"))).OK(t).WorkflowID,
			q.Enqueue(t, wire.Unique("unique")), q.Enqueue(t, wire.Throttle("throttle", time.Hour)))
	}
	ids := create(t)
	return func(t *testing.T, _ *harness.Database) { require.Equal(t, ids, create(t)) }
}

func anEventFeed(t *testing.T, q wire.Queue, _ *harness.Database) resume {
	q.Set(t, M{"events": true})
	feed := q.Follow(t)
	lease := q.Start(t)
	feed.Next(t, 1)
	return func(t *testing.T, _ *harness.Database) {
		q.Worker.Complete(lease, nil).OK(t)
		require.Equal(t, []wire.Status{wire.Running, wire.Completed}, q.FollowAfter(t, feed.Position).Next(t, 2).Stories()[lease.Job.ID])
	}
}

func keysAndGrants(t *testing.T, q wire.Queue, source *harness.Database) resume {
	st, err := store.Open(t.Context(), store.Options{URL: source.URL})
	require.NoError(t, err)
	defer st.Close()
	_, token, err := st.CreateAccessKey(t.Context(), "", job.Access{Tenant: harness.Acme})
	require.NoError(t, err)
	harness.Connect(t, source.URL).Exec(`
		CREATE ROLE shop;
		GRANT USAGE ON SCHEMA queueflow TO shop;
		GRANT EXECUTE ON FUNCTION queueflow.enqueue TO shop;
		INSERT INTO queueflow.enqueue_grants (role, tenant) VALUES ('shop', 'acme')`)

	return func(t *testing.T, target *harness.Database) {
		const enqueueSQL = `SELECT queueflow.enqueue($1, 'work', '{}', '{"config": {"queue": "access"}}')`
		shop := harness.Connect(t, target.URL)
		shop.Exec(`SET ROLE shop`)
		shop.Exec(enqueueSQL, harness.Acme)
		q.Tenant.As(token).Job(q.Claim(t).Job.ID).OK(t)

		_, err := shop.Conn.Exec(t.Context(), enqueueSQL, harness.Globex)
		require.ErrorContains(t, err, "may not enqueue")
		_, err = shop.Conn.Exec(t.Context(), `SELECT queueflow.has_claimable('access')`)
		require.ErrorContains(t, err, "permission denied for function")
	}
}
