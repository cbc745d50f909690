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
	Concurrency   int `json:"concurrency,omitzero"`
	Prefetch      int `json:"prefetch,omitzero"`
	ReportDelayMS int `json:"report_delay_ms,omitzero"` // only the Go worker has one
}

// flatOut keeps two full exchanges in flight. The drains that are compared with
// the plain one share it.
var flatOut = settings{Concurrency: 16, Prefetch: 2000}

// byHundreds holds 100 jobs, and so reports and claims at most that many in a call.
var byHundreds = settings{Concurrency: 16, Prefetch: 84}

var workloads = []workload{
	{"enqueue-single", 20_000, settings{}, (*trial).enqueueSingle},
	{"enqueue-batch", 200_000, settings{}, (*trial).enqueueBatch},
	{"drain", 100_000, flatOut, (*trial).drain},
	{"drain-100", 100_000, byHundreds, (*trial).drain},
	{"drain-keys", 100_000, byHundreds, (*trial).drainKeys},
	{"drain-c16", 100_000, settings{Concurrency: 16, Prefetch: 16}, (*trial).drain},
	{"drain-c16-noprefetch", 100_000, settings{Concurrency: 16}, (*trial).drain},
	{"drain-single", 20_000, settings{Concurrency: 16}, (*trial).drainSingle},
	{"drain-snapshot", 100_000, flatOut, (*trial).drainUnderSnapshot},
	{"drain-future", 100_000, flatOut, (*trial).drainPastFutureJobs},
	{"drain-paused", 100_000, flatOut, (*trial).drainPastPausedJobs},
	{"latency", 200, settings{Concurrency: 16}, (*trial).latency},
	{"cron-herd", 10_000, settings{}, (*trial).cronHerd},
	{"flow", 2000, flatOut, (*trial).flow},
	{"step-latency", 200, settings{Concurrency: 16}, (*trial).stepLatency},
	{"fan-out", 10_000, flatOut, scaling(fanOut)},
	{"join", 10_000, flatOut, scaling(join)},
	{"chain", 1000, flatOut, scaling(chain)},
	{"dashboard", 5_000_000, settings{}, (*trial).dashboard},
}

func allWorkloads() []workload { return slices.Concat(workloads, drivenWorkloads()) }

func workloadNames() (names []string) {
	for _, w := range allWorkloads() {
		names = append(names, w.name)
	}
	return names
}
