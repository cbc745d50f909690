//go:build sdks

package bullmq

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

// BenchmarkCutover times a dry run, a copy and a rerun of 300,000 jobs. Run it with -benchtime 1x.
func BenchmarkCutover(b *testing.B) {
	f := setup(b, bullmq6)
	f.js(`
		for (let page = 0; page < 300; page++) {
			const opts = { attempts: 3, backoff: 2000, ...[{}, { priority: 1 + (page % 10) }, { delay: HOUR }][page % 3] };
			const data = (i) => ({ user: page * 1000 + i, text: "x".repeat(180) });
			await mail.addBulk(Array.from({ length: 1000 }, (_, i) => ({ name: "send", data: data(i), opts })));
		}`)
	measure := func(name, want string, args ...string) {
		began := time.Now()
		process, err := harness.Spawn(f.command(f.binary(), args...))
		require.NoError(b, err)
		var peak float64
		for ; !process.Exited(); time.Sleep(10 * time.Millisecond) {
			peak = max(peak, harness.PeakMegabytes(process.PID()))
		}
		require.Contains(b, process.Stdout(), want, process.Logs())
		b.ReportMetric(time.Since(began).Seconds(), name+"-s")
		b.ReportMetric(peak, name+"-MB")
	}
	measure("dry", "would copy 300000 jobs", "mail", "--dry-run")
	measure("copy", "copied 300000 jobs", "mail")
	measure("rerun", "found 300000 already there", "mail")
}
