//go:build deployment

package lambda

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/lambda/emulator"
	"github.com/queueflow/queueflow/tests/wire"
)

// BenchmarkColdStart times a new api function's first invocation, which creates
// a job: from the exec, through connecting to the database, to the reply. The
// emulator is already running, and its share of the invocation is included.
func BenchmarkColdStart(b *testing.B) {
	config := configOf(b, "api", deploy(b).databaseURL)
	request := httptest.NewRequest(http.MethodPost, wire.Prefix+"/jobs", strings.NewReader(`{"task_name":"work"}`))
	request.Header.Set("Authorization", "Bearer "+harness.AcmeToken)
	request.Header.Set("Content-Type", "application/json")
	event, err := emulator.Event(request)
	require.NoError(b, err)

	var millis []float64
	var peak float64
	for b.Loop() {
		environment, err := emulator.NewEnvironment(config)
		require.NoError(b, err)
		start := time.Now()
		reply, err := environment.Invoke(event)
		millis = append(millis, time.Since(start).Seconds()*1000)
		require.NoError(b, err)
		require.NoError(b, environment.Freeze())
		peak = max(peak, harness.PeakMegabytes(environment.PID()))
		require.NoError(b, environment.Close())
		require.Contains(b, string(reply), "job_id")
	}

	slices.Sort(millis)
	b.ReportMetric(0, "ns/op") // It would count the emulator's start and stop.
	b.ReportMetric(millis[len(millis)/2], "median-ms")
	b.ReportMetric(slices.Max(millis), "worst-ms")
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(deployedMegabytes(b), "arm64-MB")
}

func deployedMegabytes(b *testing.B) float64 {
	path, err := emulator.BuildBootstrap(b.Context(), b.TempDir(), "api", "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	require.NoError(b, err)
	info, err := os.Stat(path)
	require.NoError(b, err)
	return float64(info.Size()) / 1e6
}
