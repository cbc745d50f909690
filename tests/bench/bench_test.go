package main

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestWorkloads(t *testing.T) { runSmall(t, workloads) }

// Each workload checks its own counts, so a small run shows that it still works.
func runSmall(t *testing.T, workloads []workload) {
	r := rig{dir: t.TempDir(), binary: harness.Binary(t), serverURL: testdb.New(t)}
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			w.jobs = 20
			for _, count := range []*int{&w.settings.Workers, &w.settings.Queues, &w.settings.Tenants} {
				*count = min(*count, 7)
			}
			w.settings.Seconds = min(w.settings.Seconds, 1)
			m, err := r.run(t.Context(), w)
			if err != nil {
				t.Fatal(err)
			}
			if m.Value <= 0 || m.Unit == "" {
				t.Errorf("measured %+v", m)
			}
		})
	}
}

func TestSummarize(t *testing.T) {
	got := summarize(workload{}, []measurement{
		{Value: 30, Seconds: 1, ServerPeakMB: 90},
		{Value: 10, Seconds: 3, ServerPeakMB: 40},
		{Value: 20, Seconds: 2, ServerPeakMB: 50},
	})
	if want := (measurement{Value: 20, Seconds: 2, ServerPeakMB: 90}); got.measurement != want {
		t.Errorf("measurement = %+v, want %+v", got.measurement, want)
	}
	if want := []float64{30, 10, 20}; !slices.Equal(got.Runs, want) {
		t.Errorf("runs = %v, want %v", got.Runs, want)
	}
}

func TestPercentile(t *testing.T) {
	var samples []time.Duration
	for ms := 200; ms > 0; ms-- {
		samples = append(samples, time.Duration(ms)*time.Millisecond)
	}
	for percent, want := range map[float64]float64{50: 100, 99: 198, 100: 200} {
		if got := percentileMillis(samples, percent); got != want {
			t.Errorf("p%v = %v, want %v", percent, got, want)
		}
	}
}
