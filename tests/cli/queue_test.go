package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestSettingsChangeOnlyWhatIsGiven(t *testing.T) {
	f := setup(t)
	for _, step := range [][2]string{
		{"settings mail --concurrency 3 --rate 100/1m --fifo hold", `{"concurrency": 3, "rate": {"limit": 100, "per_secs": 60}, "fifo": "hold"}`},
		{"settings mail --rate 0 --fifo off --key-rate 5/s --key-concurrency 2", `{"concurrency": 3, "key_concurrency": 2, "key_rate": {"limit": 5, "per_secs": 1}}`},
		{"settings mail --reset --events", `{"events": true}`},
		{"settings mail", `{"events": true}`},
		{"key mail a/b --concurrency 1 --paused-until 2099-01-01T00:00:00Z", `{"concurrency": 1, "paused_until": "2099-01-01T00:00:00Z"}`},
		{"key mail a/b --paused-until 0", `{"concurrency": 1}`},
		{"key mail a/b", `{"concurrency": 1}`},
		{"key mail a/b --reset", `{}`},
		{"key mail a/b", `{}`},
	} {
		f.prints(step[1], strings.Fields("queue "+step[0])...)
	}
	f.fails(2, "not a rate", "queue", "settings", "mail", "--rate", "100")
}

func TestAQueueIsPausedResumedAndFollowed(t *testing.T) {
	f := setup(t)
	f.ok("queue", "settings", "mail", "--events")
	id := f.enqueue(queueflow.JobSpec{Task: "send", Queue: "mail"})

	f.ok("queue", "pause", "mail", "--until", "48h")
	require.WithinDuration(t, time.Now().Add(48*time.Hour), read[queueflow.Explanation](f.shell, "job", "explain", id).Until, time.Hour)
	require.False(t, read[queueflow.QueueState](f.shell, "queue", "resume", "mail").Paused)
	f.ok("queue", "pause", "mail")
	require.Regexp(t, `(?m)^mail +true +1 +0 +0`, f.ok("queue", "list", "-o", "table"))

	f.ok("job", "cancel", id)
	require.Regexp(t, `^\{.*"pending".*\}\n\{.*"cancelled".*\}$`, f.ok("queue", "events", "mail", "--after", "0", "--limit", "2"))
	f.fails(5, "events", "queue", "events", "other")
}

func TestSchedulesAreNamedByIdOrName(t *testing.T) {
	f := setup(t)
	define := strings.Fields(`--name nightly --schedule @daily --task report --queue reports --payload {"n":1}`)
	id := f.ok(append([]string{"cron", "create"}, define...)...)
	f.fails(5, "nightly", append([]string{"cron", "create"}, define...)...)
	require.Equal(t, id, f.ok(append([]string{"cron", "upsert", "--timezone", "Asia/Tokyo"}, define...)...))

	require.Regexp(t, `^(\w{3} \S+ 00:00:00 JST\n?){2}$`, f.ok("cron", "next", "nightly", "--count", "2", "-o", "table"))
	require.Equal(t, 15, read[struct{ Times []time.Time }](f.shell, "cron", "next", id).Times[4].Hour())
	f.ok("cron", "pause", id)
	schedule := read[queueflow.FullSchedule](f.shell, "cron", "get", "nightly")
	require.Equal(t, []any{"Asia/Tokyo", false}, []any{schedule.Timezone, schedule.Enabled})
	f.ok("cron", "resume", "nightly")
	require.Regexp(t, `(?s)"enabled":true.*"total": 1`, f.ok("cron", "list", "--include-total"))

	job := read[queueflow.Job](f.shell, "job", "get", f.ok("cron", "run", "nightly"))
	require.Equal(t, "reports", job.Queue)
	require.JSONEq(t, `{"n": 1}`, string(job.Payload))
	f.ok("cron", "delete", id)
	f.fails(4, "not found", "cron", "get", id)
}
