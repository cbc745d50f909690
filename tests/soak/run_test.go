package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/wire"
)

// plan bounds a run. Its seed chooses the jobs, and the faults' order, victims and lengths.
type plan struct {
	seed         uint64
	jobs, faults int       // the jobs are those of the bulk queue; the other streams add to them
	lanes        [][]fault // each lane takes its share of the faults, one after another
}

// run is one soak in progress.
type run struct {
	*load
	plan
	begun, produced atomic.Int64 // faults, and bulk jobs
	platformBack    time.Time    // from the latest fault of the last lane, which may stop everything

	inflicted  map[string]int
	recoveries map[string]time.Duration // the longest after each kind
}

// soak carries out a plan, and returns all that the checker needs.
func soak(t *testing.T, p plan) (*run, *evidence) {
	ctx, abandon := context.WithCancel(t.Context())
	r := &run{plan: p, inflicted: map[string]int{}, recoveries: map[string]time.Duration{}}
	r.load = &load{fleet: startFleet(t), ctx: ctx, promises: promises{
		limits: limits, cancels: map[string]bool{}, workflows: map[string]bool{}, firstRuns: map[string]time.Time{},
	}}
	r.configure()

	var producers, lanes sync.WaitGroup
	var over atomic.Bool
	defer producers.Wait()
	defer abandon()
	producers.Go(r.produceBulk)
	for i, s := range streams {
		producers.Go(func() {
			for n, random := 0, r.random(100+i); !over.Load() && ctx.Err() == nil; n++ {
				s.step(r.load, random, fmt.Sprint(s.name, "-", n))
				time.Sleep(s.pause)
			}
		})
	}
	var finished atomic.Int64
	for i := range p.lanes {
		lanes.Go(func() {
			r.inflictLane(i)
			finished.Add(1) // unless the test was ended
		})
	}
	lanes.Wait()
	require.EqualValues(t, len(p.lanes), finished.Load(), "a lane of faults was given up")
	over.Store(true)
	impatience := time.AfterFunc(4*wire.Patience, abandon)
	producers.Wait()
	require.True(t, impatience.Stop(), "producers got no answer though the faults are over")

	r.stopSchedules()
	r.awaitDrain()
	r.stopWorkers()
	return r, r.gather()
}

func (r *run) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(r.seed, uint64(stream))) }

func (r *run) configure() {
	for queue, settings := range limits {
		require.NoError(r.t, r.client.Queues.SetSettings(r.ctx, queue, settings))
	}
	for _, name := range []string{"tick", "tock"} {
		schedule, err := r.client.Cron.Put(r.ctx, queueflow.ScheduleSpec{Name: name, Expr: fmt.Sprint("@every ", cronInterval), Job: spec(Mixed, Order{})})
		require.NoError(r.t, err)
		r.firstRuns[schedule.ID] = schedule.NextRunAt
	}
}

// allowance is how many bulk jobs go with the first n faults.
func (r *run) allowance(n int64) int64 { return int64(r.jobs) * n / int64(r.faults) }

// produceBulk keeps in step with the faults, so that each of them meets its share of the jobs.
func (r *run) produceBulk() {
	size, random := min(1+r.allowance(1)/20, 1000), r.random(99)
	for ; r.produced.Load() < int64(r.jobs) && r.ctx.Err() == nil; time.Sleep(40 * time.Millisecond) {
		if n := min(size, r.allowance(r.begun.Load())-r.produced.Load()); n > 0 {
			ref := fmt.Sprint("bulk-", r.produced.Load())
			specs := draw(random, Bulk, ref, int(n), 200, 0)
			if random.IntN(2) == 0 {
				makePlain(specs)
			}
			r.batch(ref, specs)
			r.produced.Add(n)
		}
	}
}

// inflictLane goes through the lane's kinds in shuffled rounds.
func (r *run) inflictLane(lane int) {
	random, kinds := r.random(lane), slices.Clone(r.lanes[lane])
	for n := 0; n*len(r.lanes)+lane < r.faults; n++ {
		if n%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		fault, due := kinds[n%len(kinds)], r.allowance(r.begun.Add(1)-3)
		wire.Eventually(r.t, "the producer has caught up", func() bool { return r.produced.Load() >= due })
		pause(random, 100*time.Millisecond, 300*time.Millisecond)
		fault.inflict(r.fleet, random)
		if lane == len(r.lanes)-1 {
			r.record(func() { r.platformBack = time.Now() })
		}
		r.awaitRecovery(fault.name, fmt.Sprint("probe-", lane, "-", n))
		if lane == len(r.lanes)-1 && n%10 == 9 {
			r.t.Logf("so far: %d faults and %d bulk jobs", r.begun.Load(), r.produced.Load())
		}
	}
}

// awaitRecovery times a new workflow, which needs a server, a daemon and a worker. If the platform
// fails meanwhile, the clock starts again when that is back.
func (r *run) awaitRecovery(kind, key string) {
	since := time.Now()
	ctx, cancel := context.WithTimeout(r.ctx, 8*wire.Patience)
	defer cancel()
	id := r.workflow(key)
	flow, ok := insist(r.load, func() (*queueflow.Workflow, error) { return r.client.Workflows.Wait(ctx, id) })
	require.True(r.t, ok, "no recovery after %q", kind)
	r.record(func() {
		if r.platformBack.After(since) && r.platformBack.Before(flow.CompletedAt) {
			since = r.platformBack
		}
		r.inflicted[kind]++
		r.recoveries[kind] = max(r.recoveries[kind], flow.CompletedAt.Sub(since).Round(10*time.Millisecond))
	})
}

// stopSchedules first sees each of them fire again.
func (r *run) stopSchedules() {
	now := time.Now()
	for id := range r.firstRuns {
		wire.Eventually(r.t, "a schedule fires", func() bool {
			schedule, err := r.client.Cron.Get(r.ctx, id)
			return err == nil && schedule.LastEnqueuedAt.After(now)
		})
		insist(r.load, func() (any, error) { return nil, r.client.Cron.Pause(r.ctx, id) })
	}
}

// awaitDrain waits, without helping, until no work is left or none has been done for a long time.
func (r *run) awaitDrain() {
	left := -1
	for moved := time.Now(); left != 0 && time.Since(moved) < 2*wire.Patience; time.Sleep(100 * time.Millisecond) {
		flows, _ := insist(r.load, func() (int, error) {
			return r.client.Workflows.Count(r.ctx, queueflow.WorkflowFilter{Status: queueflow.WorkflowRunning})
		})
		queues, _ := insist(r.load, func() ([]queueflow.QueueStats, error) { return r.client.Queues.List(r.ctx) })
		if now := flows + liveJobs(queues); now != left {
			left, moved = now, time.Now()
		}
	}
}

func liveJobs(queues []queueflow.QueueStats) (n int) {
	for _, q := range queues {
		n += q.Pending + q.Scheduled + q.Running
	}
	return n
}
