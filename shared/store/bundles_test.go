package store

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

const (
	bundleRows = `SELECT (SELECT count(*) FROM queueflow.ready_bundles) + (SELECT count(*) FROM queueflow.leased_bundles)
		+ (SELECT count(*) FROM queueflow.completed_bundles)`
	singleRows = `SELECT (SELECT count(*) FROM queueflow.ready) + (SELECT count(*) FROM queueflow.leases) + (SELECT count(*) FROM queueflow.outcomes)`
)

func padded(bytes int) option {
	return func(d *job.Draft) { d.Payload = job.With(job.Empty, job.MemberOf("pad", strings.Repeat("x", bytes))) }
}

func TestPlainJobsStayInBundlesFromCreationToDeletion(t *testing.T) {
	b := newBench(t)
	b.fillEach(10*job.MaxBundle, func(i int) option { return keyed(fmt.Sprint("key", i)) })
	rows := func() []int { return []int{b.number(bundleRows), b.number(singleRows)} }
	require.Equal(t, []int{10, 0}, rows())
	leases := b.claim(1000)
	require.Equal(t, []int{10, 0}, rows())

	b.report(job.Fail, leases[70])
	b.report(job.Heartbeat, leases[71])
	b.report(job.Complete, slices.Delete(leases, 70, 71)...)
	require.Equal(t, []int{10, 1}, rows(), "only the jobs that needed it have left their bundle")

	require.Equal(t, 10*job.MaxBundle-1, must(b.Purge(b.ctx, Retention{Finished: time.Microsecond}, 20)))
	require.Equal(t, []int{0, 0}, rows())
	require.Equal(t, 1, b.number(`SELECT count(*) FROM queueflow.idempotency_keys`), "that of the job which will be retried")
}

func TestJobsThatDifferOrAreLargeAreNotBundled(t *testing.T) {
	b := newBench(t)
	b.fillEach(100, func(i int) option { return priority(int32(i / (minBundle - 1))) })
	b.fillEach(100, func(i int) option { return task(fmt.Sprint("task", i%2)) })
	b.fill(20, padded(maxBundledBytes))
	b.fill(20, marked("some"))
	b.fill(20, keyed("the same"))
	require.Zero(t, b.number(bundleRows))
	require.Equal(t, 241, b.drain(job.Complete))
}

func TestATraceGoesWithItsJobInABundleAndInAHandOver(t *testing.T) {
	b := newBench(t)
	trace := func(i int) string { return fmt.Sprintf("00-%032x-%016x-01", i+1, i+1) }
	traced := func(i int) option { return func(d *job.Draft) { d.Extras.Traceparent = trace(i) } }
	requireTraces := func(leases []job.Lease) {
		require.Len(t, leases, 10)
		for i, l := range leases {
			require.JSONEq(t, `{"queueflow": {"traceparent": "`+trace(i)+`"}}`, string(l.Job.Metadata))
			require.JSONEq(t, string(job.Encode(b.get(l.Job.ID))), string(job.Encode(l.Job)))
		}
	}
	b.fillEach(10, traced)
	requireTraces(b.claim(10))
	require.Equal(t, 1, b.number(bundleRows))

	b.eventually("jobs are handed to a claim that waits", func() bool {
		waited := make(chan []job.Lease)
		go func() {
			_, leases, _ := b.Exchange(b.ctx, nil, Claim{Queue: mail, MaxJobs: 10, LeaseSecs: 30, Wait: true})
			waited <- leases
		}()
		time.Sleep(20 * time.Millisecond)
		b.fillEach(10, traced)
		requireTraces(<-waited)
		return b.number(singleRows) > 0
	})
}

func TestBundlesKeepAReplyWithinItsBudget(t *testing.T) {
	b := newBench(t)
	b.fillEach(1000, func(i int) option { return padded(i % 2 * (maxBundledBytes - 100)) })
	first := b.claim(1000)
	require.InDelta(t, replyBudget/(maxBundledBytes+500), len(first), 10)
	require.Equal(t, 1000-len(first), b.drain(job.Complete))
}

func TestSettingsBindBundlesThatAreAlreadyThere(t *testing.T) {
	for name, settings := range map[string]job.QueueSettings{
		"a limit":         {Concurrency: new(int32(25)), Events: true},
		"a limit by key":  {Concurrency: new(int32(25)), KeyConcurrency: new(int32(1)), Events: true},
		"only the events": {Events: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.fill(100)
			early := b.claim(20)
			b.limit(settings)
			late := b.claim(50)
			if settings.Concurrency != nil {
				require.Len(t, late, 5)
			}
			b.report(job.Complete, slices.Concat(early, late)...)
			require.Equal(t, 80-len(late), b.drain(job.Complete))
			b.ok(b.TendFeeds(b.ctx, 1000))
			require.Equal(t, 80+100, b.number(`SELECT count(*) FROM queueflow.events`), "starts since the setting, and every end")
		})
	}
}

func TestARepeatedCompletionInOneCallCreatesItsFollowUpsOnce(t *testing.T) {
	b := newBench(t)
	b.fill(10)
	lease := b.claim(10)[3]
	reports := reportsOf(job.Complete, lease, lease)
	for _, r := range reports {
		r.FollowUps = []job.Draft{draft()}
	}
	require.Equal(t, []Verdict{{}, {}}, must(b.Report(b.ctx, reports)))
	require.Equal(t, 1, b.jobsIn("ready"))
}

func TestADeletedJobsResultStaysInNoBundle(t *testing.T) {
	b := newBench(t)
	b.fill(10)
	leases := b.claim(10)
	b.report(job.Heartbeat, leases[3])
	reports := reportsOf(job.Complete, leases...)
	for i, r := range reports {
		r.Result = job.Object(fmt.Sprintf("{\n\t\"of\": \"job %d\"}", i))
	}
	must(b.Report(b.ctx, reports))
	holding := func() int {
		return b.number(`SELECT count(*) FROM queueflow.completed_bundles WHERE results LIKE '%job 3%'`)
	}
	require.Equal(t, []int{1, 0}, []int{b.number(bundleRows), holding()})

	for _, deleted := range []int{3, 4} {
		b.ok(b.DeleteJob(b.ctx, acme, leases[deleted].Job.ID))
		for i := 5; i < len(leases); i++ {
			require.Equal(t, reports[i].Result, b.get(leases[i].Job.ID).Result)
		}
	}
}

func TestAResentClaimRecoversWhatIsLeftOfItsBundles(t *testing.T) {
	b := newBench(t)
	b.fill(100)
	claim := Claim{Queue: mail, MaxJobs: 80, LeaseSecs: 30, ID: "lost"}
	_, leases, err := b.Exchange(b.ctx, nil, claim)
	b.ok(err)
	b.report(job.Complete, leases[:10]...)
	b.report(job.Heartbeat, leases[20])
	claim.Resend = true
	_, again, err := b.Exchange(b.ctx, nil, claim)
	b.ok(err)
	require.Equal(t, leases[10:], again)
}

func TestAClaimOnBundlesWalksNoneOfTheSingleJobsBehindThem(t *testing.T) {
	m := newMetered(t)
	m.enqueue()
	m.fill(job.MaxBundle)
	m.enqueue()
	m.fill(10 * job.MaxBundle)
	claim := func() cost { return m.cost(func() { require.Len(t, m.claim(70), 70) }) }
	small := claim()
	m.fill(many, after(0))
	m.enqueue(after(-time.Hour))
	requireFlat(t, small, claim(), "claim")
}
