package main

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/queueflow/queueflow/tests/python"
	"github.com/queueflow/queueflow/tests/rust"
	"github.com/queueflow/queueflow/tests/typescript"
)

// rustProfile is a variable so that tests, which time nothing, can spare the optimiser.
var rustProfile = "release"

// languages are the SDKs, other than Go's, that have a [driver].
var languages = map[string]builder{
	"python": func(ctx context.Context) ([]string, error) {
		return python.Command(ctx, "sdk/python/bench/driver.py")
	},
	"rust": func(ctx context.Context) ([]string, error) {
		return rust.Example(ctx, "bench", "--profile", rustProfile)
	},
	"typescript": func(ctx context.Context) ([]string, error) {
		sdk, err := typescript.Build(ctx)
		return []string{"node", filepath.Join(sdk, "bench", "driver.mjs")}, err
	},
}

// drivenMeasures are the workloads that every language runs.
var drivenMeasures = map[string]driven{
	"enqueue-single": drivenEnqueue("enqueue"),
	"enqueue-batch":  drivenEnqueue("batch"),
	"drain":          drivenDrain,
	"drain-c16":      drivenDrain,
	"flow":           drivenFlow,
}

// drivenWorkloads have names like typescript/drain, and the sizes and settings of Go's.
func drivenWorkloads() (all []workload) {
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		for _, w := range workloads {
			if measure, ok := drivenMeasures[w.name]; ok {
				w.settings.ReportDelayMS = 0
				all = append(all, workload{language + "/" + w.name, w.jobs, w.settings, measure.by(languages[language])})
			}
		}
	}
	return all
}
