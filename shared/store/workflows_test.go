package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

func step(name string, after ...string) workflow.CreateStep {
	return workflow.CreateStep{Name: name, Task: "t", DependsOn: after}
}

func (b *bench) create(context string, steps ...workflow.CreateStep) job.ID {
	definition := &workflow.CreateWorkflow{Name: "w", Steps: steps, Context: job.Object(context)}
	b.ok(definition.Clean())
	return must(b.CreateWorkflows(b.ctx, &NewWorkflow{Tenant: acme, DefaultQueue: mail, Definition: definition}))[0].ID
}

func (b *bench) followUp() {
	for must(b.advanceDue(b.ctx)) {
		continue
	}
}

func (b *bench) statusOf(id job.ID) workflow.Status { return must(b.Workflow(b.ctx, acme, id)).Status }

// shapes make a workflow of about n jobs.
var shapes = map[string]func(b *bench, n int) job.ID{
	"fan-out": func(b *bench, n int) job.ID {
		each := step("each")
		each.FanOut = &workflow.FanOut{Path: "list"}
		return b.create(`{"other":1,"list":[`+strings.Repeat(`"some item",`, n-1)+`0]}`, each)
	},
	"join": func(b *bench, n int) job.ID {
		steps, join := []workflow.CreateStep(nil), step("join")
		for i := range n - 1 {
			steps, join.DependsOn = append(steps, step(fmt.Sprint(i))), append(join.DependsOn, fmt.Sprint(i))
		}
		return b.create("", append(steps, join)...)
	},
	"chain": func(b *bench, n int) job.ID {
		steps := []workflow.CreateStep{step("0")}
		for i := range n - 1 {
			steps = append(steps, step(fmt.Sprint(i+1), fmt.Sprint(i)))
		}
		return b.create("", steps...)
	},
}

func TestACompletionCostsTheSameInAnyWorkflow(t *testing.T) {
	for name, create := range shapes {
		t.Run(name, func(t *testing.T) {
			m := newMetered(t)
			m.sql(`ANALYZE`)
			oneStep := func(n int) (c cost) {
				id := create(m.bench, n)
				for range 20 {
					c = m.cost(func() {
						m.report(job.Complete, m.claim(1)...)
						m.followUp()
					})
				}
				m.ok(m.CancelWorkflow(m.ctx, acme, id))
				m.followUp()
				m.vacuum()
				return c
			}
			small, large := oneStep(30), oneStep(workflow.MaxSteps)
			requireFlat(t, small, large, "a completion")
			require.LessOrEqual(t, large.trips, small.trips+1)
		})
	}
}

func TestManyWorkflowsAdvanceInOneCommit(t *testing.T) {
	b := newBench(t)
	for range 100 {
		b.create("", step("a"), step("b", "a"))
	}
	b.drain(job.Complete)
	require.True(t, must(b.advanceDue(b.ctx)))
	require.Len(t, b.claim(1000), 100)
	require.Equal(t, 1, b.number(`SELECT count(DISTINCT xmin::text) FROM queueflow.workflows`))
}

func TestOneBrokenWorkflowHoldsUpNoOther(t *testing.T) {
	b := newBench(t)
	broken, sound := b.create("", step("a")), b.create("", step("a"))
	b.sql(`UPDATE queueflow.steps SET definition = '!' || definition WHERE workflow_id = $1`, uuidOf(broken))
	b.drain(job.Complete)
	b.followUp()
	require.Equal(t, workflow.Completed, b.statusOf(sound))

	b.sql(`UPDATE queueflow.steps SET definition = ltrim(definition, '!')`)
	b.sql(`UPDATE queueflow.notes SET due = now()`)
	b.followUp()
	require.Equal(t, workflow.Completed, b.statusOf(broken), "its note was kept")
}

func TestALostConnectionDoesNotSetAWorkflowAsideAsBroken(t *testing.T) {
	b := newBench(t)
	id := b.create("", step("a"))
	b.drain(job.Complete)
	// The batch loses its connection, and so does the try of the workflow by itself.
	b.sql(`
		CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END $$;
		CREATE TRIGGER hang_up BEFORE UPDATE ON queueflow.workflows FOR EACH ROW EXECUTE FUNCTION hang_up()`)
	must(b.advanceDue(b.ctx))
	require.Equal(t, 1, b.number(`SELECT count(*) FROM queueflow.notes WHERE due <= now() + interval '1 second'`))

	b.sql(`DROP FUNCTION hang_up CASCADE`)
	b.eventually("the workflow goes on", func() bool {
		b.followUp()
		return b.statusOf(id) == workflow.Completed
	})
}

func TestStartsBeyondTheBudgetAreLeftForLater(t *testing.T) {
	b := newBench(t)
	var steps []workflow.CreateStep
	for i := range 30 {
		steps = append(steps, workflow.CreateStep{Name: fmt.Sprint(i), Workflow: &workflow.CreateWorkflow{Name: "child", Steps: []workflow.CreateStep{step("a")}}})
	}
	b.create(`{"pad":"`+strings.Repeat("x", 900_000)+`"}`, steps...)
	const children = `SELECT count(*) FROM queueflow.workflows WHERE parent_id IS NOT NULL`
	require.Less(t, b.number(children), 15)
	b.followUp()
	require.Equal(t, []int{30, 30}, []int{b.number(children), b.number(`SELECT count(*) FROM queueflow.ready`)})
}

func TestRetentionLeavesNothingOfAWorkflow(t *testing.T) {
	b := newBench(t)
	child := workflow.CreateStep{Name: "child", Workflow: &workflow.CreateWorkflow{Name: "child", Steps: []workflow.CreateStep{step("inner")}}}
	last := step("last", "child", "wait")
	last.Config = &job.ConfigInput{Settings: job.Settings{MaxRetries: new(int32)}}
	id := b.create(`{"given":1}`, child, workflow.CreateStep{Name: "wait", Signal: new("go")}, last)
	b.ok(b.Signal(b.ctx, acme, id, "go", job.Empty))
	b.drain(job.Complete)
	b.followUp()
	keep := Retention{Finished: time.Microsecond}
	require.Zero(t, must(b.Purge(b.ctx, keep, 10)), "the family is still live")

	b.drain(job.Fail)
	b.followUp()
	require.Equal(t, 1, must(b.Purge(b.ctx, keep, 10)))
	require.Equal(t, job.Stats{JobsCreated: 1, JobsFailed: 1, JobsDeadLettered: 1}, must(b.Stats(b.ctx, acme)))
	require.Equal(t, 3, b.number(`SELECT count(*) FROM queueflow.context_parts`), "the dead letter keeps its context")

	keep.DeadLetters = time.Microsecond
	require.Equal(t, 1, must(b.Purge(b.ctx, keep, 10)))
	for _, table := range []string{"workflows", "steps", "context_parts", "signals", "notes", "jobs"} {
		require.Zero(t, b.number(`SELECT count(*) FROM queueflow.`+table), table)
	}
}

func TestASubWorkflowIsRetriedOnlyThroughItsRoot(t *testing.T) {
	b := newBench(t)
	root := b.create("", workflow.CreateStep{Name: "child", Workflow: &workflow.CreateWorkflow{Name: "child", Steps: []workflow.CreateStep{step("a")}}})
	b.ok(b.CancelWorkflow(b.ctx, acme, root))
	child := must(b.WorkflowProgress(b.ctx, acme, root)).Steps[0].ChildID
	require.ErrorContains(t, b.RetryWorkflow(b.ctx, acme, *child), root.String())
	b.ok(b.RetryWorkflow(b.ctx, acme, root))
	require.Len(t, b.claim(10), 1)
}
