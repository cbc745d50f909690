package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestRootsRunWithNoDaemonAndTheRestFollowsWhenOneStarts(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	a, b := twoServers(t, databaseURL, "--mode=api")
	overdue := a.LaunchWith(t, M{"timeout_secs": 1}, wire.Gate("never"))
	flow := a.LaunchWith(t, wire.Given(rows(1)),
		a.Step("root"), a.Step("each", wire.Over("rows")), wire.Nest("child", wire.Define(a.Step("inner"))),
		M{"name": "nap", "sleep_secs": 1},
		a.Step("join", wire.After("root", "each", "child", "nap")),
	)
	b.Report(t, b.ClaimSteps(t, "root", "each", "inner").Reports("complete")...)

	// A delayed job outlasts the sleep and the deadline.
	b.Worker.Complete(b.Start(t, wire.RunIn(time.Second)), nil).OK(t)
	flow.Is(t, "running", wire.Statuses{"root": "running", "each": "running", "child": "running", "nap": "running", "join": "pending"})
	overdue.Is(t, "running", wire.Statuses{"never": "running"})

	start(t, databaseURL, "--mode=daemon")
	b.CompleteStep(t, "join", nil)
	flow.Await(t, "completed")
	overdue.Await(t, "failed")
}

func TestCancelRetryAndSignalNeedNoDaemon(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t), "--mode=api")
	child := wire.Define(wire.Gate("go"), wire.Nest("next", wire.Define(a.Step("inner")), wire.After("go")))
	parent := a.Launch(t, wire.Nest("child", child))

	b.Tenant.CancelWorkflow(parent.ID).OK(t)
	parent.Child(t, "child").Is(t, "cancelled", wire.Statuses{"go": "cancelled", "next": "cancelled"})

	b.Tenant.RetryWorkflow(parent.ID).OK(t)
	parent.Child(t, "child").Is(t, "running", wire.Statuses{"go": "running", "next": "pending"})

	b.Tenant.Signal(parent.Child(t, "child").ID, "go", nil).OK(t)
	require.Equal(t, []string{"inner"}, a.Take(t, 10).Steps())
}

func TestEndOfAJobFromBeforeARetryDoesNotCountForTheNewRun(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	q := queueAt(start(t, databaseURL, "--mode=api").URL)
	flow := q.Launch(t, q.Step("job", wire.OnFailure("continue")), wire.Gate("go"))
	q.FailStep(t, "job")
	q.Tenant.CancelWorkflow(flow.ID).OK(t)
	q.Tenant.RetryWorkflow(flow.ID).OK(t)

	start(t, databaseURL, "--mode=daemon")
	awaitAdvance(t, q)
	flow.Is(t, "running", wire.Statuses{"job": "pending", "go": "running"})
	q.CompleteStep(t, "job", nil)
	flow.AwaitStep(t, "job", "completed")
}

func TestNoStepIsLostOrDoubledWhenDaemonsAreKilledAndFrozen(t *testing.T) {
	t.Parallel()
	const rounds, perRound, items = 12, 15, 3
	const workflows, jobs = rounds * perRound, rounds * perRound * (items + 4)
	f := startFleet(t)
	steps := []M{
		f.a.Step("root"),
		f.a.Step("side", wire.After("root")),
		f.a.Step("each", wire.After("root"), wire.Over("root.rows")),
		wire.Nest("child", wire.Define(f.a.Step("inner")), wire.After("root")),
		f.a.Step("join", wire.After("side", "each", "child")),
	}

	ran := map[string]bool{}
	work := func(q wire.Queue) {
		leases := q.Take(t, 1000)
		for _, lease := range leases {
			job := lease.Job
			step := fmt.Sprint(job.WorkflowID, " ", job.WorkflowStepID, " ", job.Index(t))
			require.False(t, ran[step], "%s ran twice", step)
			ran[step] = true
			if job.WorkflowStepID == "join" {
				require.Equal(t, items+4, strings.Count(string(job.Payload), `"rows"`), "root twice, side, inner and the items: %s", job.Payload)
			}
		}
		q.Report(t, leases.Reports("complete", M{"result": rows(items)})...)
	}

	for round := range rounds {
		q, victim := alternate(round, f.a, f.b), f.daemons[round/2%2]
		launchMany(t, q, perRound, steps...)
		work(q)
		time.Sleep(time.Duration(round) * time.Millisecond) // to strike at each stage of the advance
		if round%2 == 0 {
			victim.Kill()
			victim.Restart()
			continue
		}
		whileFrozen(t, victim, func() {
			work(q)
			awaitAdvance(t, q)
		})
	}

	want := wire.Stats{JobsCreated: jobs, JobsCompleted: jobs, WorkflowsCreated: 2 * workflows, WorkflowsCompleted: 2 * workflows}
	wire.Eventually(t, "every workflow has completed", func() bool {
		work(f.a)
		return f.b.Tenant.Stats().OK(t).WorkflowsCompleted >= want.WorkflowsCompleted
	})
	require.Len(t, ran, jobs)
	require.Equal(t, want, f.a.Tenant.Stats().OK(t))
}
