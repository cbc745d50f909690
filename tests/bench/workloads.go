package main

import (
	"context"
	"slices"
)

type workload struct {
	name     string
	jobs     int
	settings settings
	measure  func(*trial, context.Context) (measurement, error)
}

// settings are what a workload may tune. They are printed with its result.
type settings struct {
	Concurrency   int     `json:"concurrency,omitzero"`
	Prefetch      int     `json:"prefetch,omitzero"`
	ReportDelayMS int     `json:"report_delay_ms,omitzero"` // only the Go worker has one
	Workers       int     `json:"workers,omitzero"`         // each with its own connections
	Queues        int     `json:"queues,omitzero"`
	Tenants       int     `json:"tenants,omitzero"`
	Seconds       float64 `json:"seconds,omitzero"`
	JobsPerSecond int     `json:"jobs_per_second,omitzero"` // the producers' pace, if not flat out
	Results       bool    `json:"results,omitzero"`         // the Go handler returns one
}

// flatOut keeps three full exchanges in flight. The drains that are compared with
// the plain one share it.
var flatOut = settings{Concurrency: 16, Prefetch: 3000}

// byHundreds holds 100 jobs, and so reports and claims at most that many in a call.
var byHundreds = settings{Concurrency: 16, Prefetch: 84}

var workloads = []workload{
	{"enqueue-single", 20_000, settings{}, (*trial).enqueueSingle},
	{"enqueue-batch", 200_000, settings{}, (*trial).enqueueBatch},
	{"drain", 100_000, flatOut, (*trial).drain},
	{"drain-results", 100_000, settings{Concurrency: 16, Prefetch: 3000, Results: true}, (*trial).drain},
	{"drain-100", 100_000, byHundreds, (*trial).drain},
	{"drain-keys", 100_000, byHundreds, (*trial).drainKeys},
	{"drain-c16", 100_000, settings{Concurrency: 16, Prefetch: 16, ReportDelayMS: 20}, (*trial).drain},
	{"drain-c16-noprefetch", 100_000, settings{Concurrency: 16}, (*trial).drain},
	{"drain-single", 20_000, settings{Concurrency: 16}, (*trial).drainSingle},
	{"drain-snapshot", 100_000, flatOut, (*trial).drainUnderSnapshot},
	{"drain-future", 100_000, flatOut, (*trial).drainPastFutureJobs},
	{"drain-paused", 100_000, flatOut, (*trial).drainPastPausedJobs},
	{"drain-history", 100_000, flatOut, (*trial).drainAfterHistory},
	{"drain-queues", 100_000, settings{Concurrency: 16, Prefetch: 84, Workers: 1000, Queues: 1000}, (*trial).drainQueues},
	{"drain-tenants", 100_000, settings{Concurrency: 16, Prefetch: 3000, Tenants: 1000}, (*trial).drainTenants},
	{"drain-priorities", 100_000, flatOut, (*trial).drainPriorities},
	{"drain-failing", 100_000, flatOut, (*trial).drainFailing},
	{"drain-workers", 20_000, settings{Concurrency: 1, Workers: 200}, (*trial).drain},
	{"payload-10kb", 20_000, byHundreds, payloads(10_000, prose)},
	{"payload-10kb-random", 20_000, byHundreds, payloads(10_000, noise)},
	{"payload-500kb", 500, settings{Concurrency: 16}, payloads(500_000, prose)},
	{"payload-500kb-random", 500, settings{Concurrency: 16}, payloads(500_000, noise)},
	{"expired-leases", 1_000_000, settings{}, (*trial).expiredLeases},
	{"round-trips", 100, settings{}, (*trial).roundTrips},
	{"latency", 200, settings{Concurrency: 16}, (*trial).latency},
	{"cron-herd", 10_000, settings{}, (*trial).cronHerd},
	{"flow", 2000, flatOut, (*trial).flow},
	{"step-latency", 200, settings{Concurrency: 16}, (*trial).stepLatency},
	{"fan-out", 10_000, flatOut, scaling(fanOut)},
	{"join", 10_000, flatOut, scaling(join)},
	{"chain", 1000, flatOut, scaling(chain)},
	{"dashboard", 5_000_000, settings{}, (*trial).dashboard},
	{"reads", 5_000_000, settings{}, (*trial).reads},
	{"steady", 20_000, settings{Concurrency: 16, Prefetch: 3000, Seconds: 600}, (*trial).steady},
}

// isChosenBy leaves the workloads that take many minutes out of "all".
func (w workload) isChosenBy(name string) bool {
	return name == w.name || name == "all" && w.name != "reads" && w.name != "steady"
}

func allWorkloads() []workload { return slices.Concat(workloads, drivenWorkloads()) }

func workloadNames() (names []string) {
	for _, w := range allWorkloads() {
		names = append(names, w.name)
	}
	return names
}
