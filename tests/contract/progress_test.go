package contract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// beats are the two routes of a heartbeat. Each returns the status that it got.
var beats = map[string]func(*testing.T, wire.Queue, wire.Lease, M) int{
	"one job": func(_ *testing.T, q wire.Queue, lease wire.Lease, fields M) int {
		return q.Worker.Heartbeat(lease, 600, fields).Status
	},
	"exchange": func(t *testing.T, q wire.Queue, lease wire.Lease, fields M) int {
		return q.Report(t, lease.Report("heartbeat", M{"extend_secs": 600}, fields)).Reports[0].Code
	},
}

// onBothBeats runs test once for each route, with a running job.
func onBothBeats(t *testing.T, test func(t *testing.T, q wire.Queue, lease wire.Lease, beat func(wire.Lease, M) int)) {
	t.Helper()
	for name, beat := range beats {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			test(t, q, q.Start(t, wire.RetryAtOnce), func(lease wire.Lease, fields M) int { return beat(t, q, lease, fields) })
		})
	}
}

// logsOf returns the lines of each attempt of a job.
func logsOf(t *testing.T, q wire.Queue, id string) [][]string {
	t.Helper()
	return wire.Map(q.Tenant.Attempts(id).OK(t).Attempts, func(a wire.Attempt) []string { return a.Logs })
}

// numbered returns a line for each number in [from, to).
func numbered(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprint("line ", n))
	}
	return lines
}

func TestLatestProgressIsKeptWhateverItsType(t *testing.T) {
	t.Parallel()
	onBothBeats(t, func(t *testing.T, q wire.Queue, lease wire.Lease, beat func(wire.Lease, M) int) {
		progress := func() wire.Value { return q.Tenant.Attempts(lease.Job.ID).OK(t).Progress }
		require.Empty(t, progress())
		for _, value := range []wire.Value{`0`, `"half"`, `[1,null]`, `false`, `{"n":9223372036854775808,"s":"\u0000"}`, `0.5`} {
			require.Equal(t, http.StatusOK, beat(lease, M{"progress": raw(value)}))
			require.Equal(t, value, progress())
		}
		require.Equal(t, http.StatusOK, beat(lease, M{"progress": nil, "logs": []string{"no progress"}}))
		q.Worker.Complete(lease, nil).OK(t)
		require.Equal(t, wire.Value(`0.5`), progress())
	})
}

func TestLogsStayWithTheAttemptThatWroteThem(t *testing.T) {
	t.Parallel()
	onBothBeats(t, func(t *testing.T, q wire.Queue, first wire.Lease, beat func(wire.Lease, M) int) {
		beat(first, M{"logs": []string{"b", ""}})
		beat(first, M{"logs": []string{"a\n\"é\""}})
		q.Worker.Fail(first, "boom").OK(t)
		beat(q.Claim(t), M{"logs": []string{"c"}, "progress": 1})
		require.Equal(t, http.StatusConflict, beat(first, M{"logs": []string{"stale"}, "progress": 2}))

		require.Equal(t, [][]string{{"b", "", "a\n\"é\""}, {"c"}}, logsOf(t, q, first.Job.ID))
		require.Equal(t, wire.Value(`1`), q.Tenant.Attempts(first.Job.ID).OK(t).Progress)
	})
}

func TestLastHeartbeatMayShareAnExchangeWithTheCompletion(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := q.Start(t)
	exchanged := q.Report(t, lease.Report("heartbeat", M{"extend_secs": 600, "logs": []string{"done"}}), lease.Report("complete"))
	require.Equal(t, []int{http.StatusOK, http.StatusNoContent}, exchanged.Codes())
	require.Equal(t, [][]string{{"done"}}, logsOf(t, q, lease.Job.ID))
}

func TestOnlyAJobsNewestThousandLinesAreKept(t *testing.T) {
	t.Parallel()
	onBothBeats(t, func(t *testing.T, q wire.Queue, lease wire.Lease, beat func(wire.Lease, M) int) {
		beat(lease, M{"logs": numbered(0, 1000)})
		beat(lease, M{"logs": numbered(1000, 1100)})
		q.Worker.Fail(lease, "boom").OK(t)
		beat(q.Claim(t), M{"logs": numbered(1100, 1400)})
		require.Equal(t, [][]string{numbered(400, 1100), numbered(1100, 1400)}, logsOf(t, q, lease.Job.ID))
	})
}

func TestAwkwardLinesAreCutOrCleaned(t *testing.T) {
	t.Parallel()
	onBothBeats(t, func(t *testing.T, q wire.Queue, lease wire.Lease, beat func(wire.Lease, M) int) {
		lines := []any{strings.Repeat("x", 1024), strings.Repeat("€", 1024), "a\x00b", raw(`"a\ud800b"`)}
		require.Equal(t, http.StatusOK, beat(lease, M{"logs": lines}))
		kept := logsOf(t, q, lease.Job.ID)[0]
		require.Len(t, kept, len(lines))
		require.Equal(t, lines[0], kept[0])
		require.LessOrEqual(t, len(kept[1]), 1024)
		require.Contains(t, kept[1], strings.Repeat("€", 330))
		require.Regexp(t, `^a[^\x00]*b$`, kept[2])
		require.Regexp(t, `^a.*b$`, kept[3])
	})
}

func TestOversizedHeartbeatIsRefusedWhole(t *testing.T) {
	t.Parallel()
	onBothBeats(t, func(t *testing.T, q wire.Queue, lease wire.Lease, beat func(wire.Lease, M) int) {
		require.Equal(t, http.StatusBadRequest, beat(lease, M{"progress": objectOfSize(16<<10 + 1), "logs": numbered(0, 1)}))
		require.Equal(t, http.StatusBadRequest, beat(lease, M{"progress": 1, "logs": numbered(0, 1001)}))
		history := q.Tenant.Attempts(lease.Job.ID).OK(t)
		require.Empty(t, history.Progress)
		require.Empty(t, history.Attempts[0].Logs)
		require.Equal(t, http.StatusOK, beat(lease, M{"progress": objectOfSize(16 << 10)}))
	})
}
