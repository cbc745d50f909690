package soak

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the jobs and the faults")
	bulkJobs   = flag.Int("jobs", 3000, "how many jobs pass through the bulk queue")
	faultCount = flag.Int("faults", len(processFaults)+len(platformFaults), "how many faults to inflict")
	forge      = flag.Bool("forge", true, "also test the checker on forgeries of the evidence, which is slow for a large run")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestSoak(t *testing.T) {
	t.Parallel()
	require.GreaterOrEqual(t, *faultCount, len(processFaults)+len(platformFaults), "-faults must allow for one of each kind")
	started := time.Now()
	r, e := soak(t, plan{seed: *seed, jobs: *bulkJobs, faults: *faultCount, lanes: [][]fault{processFaults, platformFaults}})
	found := check(e)

	tally := e.tally()
	t.Logf("seed %d: %d jobs, %d workflows and %d faults in %v", *seed, len(e.jobs), len(e.flows), *faultCount, time.Since(started).Round(time.Second))
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%8d %s", tally[what], what)
	}
	for _, kind := range slices.Concat(processFaults, platformFaults) {
		t.Logf("%8d × %-18s longest recovery %v", r.inflicted[kind.name], kind.name, r.recoveries[kind.name])
	}
	for p, breaches := range found {
		for _, breach := range breaches {
			t.Errorf("%s: %s", p, breach)
		}
	}
	require.Greater(t, len(e.jobs), *bulkJobs)
	require.Positive(t, tally[redelivered], "the faults must have hit running jobs")
	if *forge && !t.Failed() {
		t.Run("doctored", func(t *testing.T) { requireForgeriesAreCaught(t, e) })
	}
}

const redelivered = "redeliveries after a lease expired"

// tally counts the marks that the faults left.
func (e *evidence) tally() map[string]int {
	tally := map[string]int{"retries after a failure": e.stats.JobsRetried, "dead letters": len(e.deadLetters)}
	count := func(what string, holds bool) {
		if holds {
			tally[what]++
		}
	}
	for _, j := range e.jobs {
		count("cron firings", j.schedule != "")
		for _, attempt := range j.attempts {
			count(redelivered, attempt.Outcome == queueflow.OutcomeExpired)
		}
	}
	for _, deliveries := range deliveriesIn(e.exchanges) {
		for _, d := range deliveries {
			count("stale outcomes refused", d.refused)
		}
	}
	for _, exchange := range e.exchanges {
		count("exchanges whose reports got no answer", len(exchange.Reports) > 0 && exchange.Reports[0].Code == 0)
	}
	return tally
}
