package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

func (b *bench) feedAfter(number int64) ([]job.Event, error) {
	watch, _, err := b.WatchFeed(b.ctx, acme, mail, &number)
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	events, _, err := watch.Next(b.ctx)
	return events, err
}

func TestEventsLastADayWhateverTheRetention(t *testing.T) {
	b := newBench(t)
	b.limit(job.QueueSettings{Events: true})
	b.fill(2)
	b.drain(job.Complete)
	b.ok(b.TendFeeds(b.ctx, 2))
	require.Equal(t, 2, must(b.Purge(b.ctx, Retention{Finished: time.Microsecond}, 10)))
	require.Len(t, must(b.feedAfter(0)), 6)

	b.sql(`UPDATE queueflow.events SET at = at - interval '25 hours' WHERE number IN (1, 2, 3, 5)`)
	b.ok(b.TendFeeds(b.ctx, 2))
	require.Len(t, must(b.feedAfter(3)), 3, "an old event behind a young one stays, so that there is no gap")
	_, err := b.feedAfter(2)
	require.Equal(t, fault.Conflict, fault.KindOf(err), "a reader is told when it has missed events")
}

func TestProgressOnALargePayloadWritesLittle(t *testing.T) {
	m := newMetered(t)
	m.enqueue(func(d *job.Draft) { d.Payload = job.With(job.Empty, job.MemberOf("pad", make([]byte, 64<<10))) })
	beat := reportsOf(job.Heartbeat, m.claim(1)...)
	beat[0].Progress.Value, beat[0].Logs = []byte("1"), []string{"a", "b", "c"}
	send := func() cost { return m.cost(func() { must(m.Report(m.ctx, beat)) }) }
	send()
	early := send()
	for range job.MaxLogLines {
		send()
	}
	requireFlat(t, early, send(), "a heartbeat")
	require.Equal(t, job.MaxLogLines, m.number(`SELECT count(*) FROM queueflow.job_logs`))
}
