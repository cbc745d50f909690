package main

import (
	"cmp"
	"math"
	"slices"
)

// measurement is the outcome of one run. The cores are how many were kept busy.
type measurement struct {
	Value        float64 `json:"value"`
	Unit         string  `json:"unit"`
	Seconds      float64 `json:"seconds,omitzero"`
	P50          float64 `json:"p50,omitzero"`
	P99          float64 `json:"p99,omitzero"`
	AtTenth      float64 `json:"value_at_tenth,omitzero"` // at a tenth of the size
	CostRatio    float64 `json:"cost_ratio,omitzero"`     // of a completion, to that at a tenth of the size
	EnqueueMBs   float64 `json:"enqueue_mb_per_s,omitzero"`
	DrainMBs     float64 `json:"drain_mb_per_s,omitzero"`
	WALPerJob    float64 `json:"wal_bytes_per_job,omitzero"`
	ClientCores  float64 `json:"client_cores,omitzero"`
	ServerCores  float64 `json:"server_cores,omitzero"`
	MachineCores float64 `json:"machine_cores,omitzero"`
	ServerPeakMB float64 `json:"server_peak_rss_mb,omitzero"`
}

// result is a line of output.
type result struct {
	Peer     string `json:"peer"`
	Workload string `json:"workload"`
	Jobs     int    `json:"jobs"`
	measurement
	Runs     []float64 `json:"runs"`
	Settings settings  `json:"settings"`
}

// summarize reports the median run, but the highest memory use of any.
func summarize(w workload, runs []measurement) result {
	byValue := slices.SortedFunc(slices.Values(runs), func(a, b measurement) int { return cmp.Compare(a.Value, b.Value) })
	r := result{Peer: "queueflow", Workload: w.name, Jobs: w.jobs, measurement: byValue[len(runs)/2], Settings: w.settings}
	for _, run := range runs {
		r.Runs = append(r.Runs, run.Value)
		r.ServerPeakMB = max(r.ServerPeakMB, run.ServerPeakMB)
	}
	return r
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
