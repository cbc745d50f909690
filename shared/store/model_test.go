package store

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

func init() {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.checks", "40"))
	must(0, flag.Set("rapid.nofailfile", "true"))
}

// modelJob is what the rules say that a job should look like.
type modelJob struct {
	id                      job.ID
	priority, maxRetries    int32
	status                  job.Status
	deliveries, retries     int32
	turn                    int // orders jobs of one priority
	future                  bool
	result                  job.Object
	holder, cancelledHolder job.ID
	reported                map[job.ID]job.Action
}

func (m *modelJob) waiting() bool { return m.status == job.Pending || m.status == job.Retrying }

type model struct {
	*bench
	tenant, queue string
	jobs          []*modelJob
	leases        []job.Lease // every one ever given, stale or not
	clock         int
	paused        bool
	batches       *rapid.Generator[int] // how many jobs are created or reported at once
}

func (m *model) tick() int { m.clock++; return m.clock }

func (m *model) find(id job.ID) *modelJob {
	return m.jobs[slices.IndexFunc(m.jobs, func(j *modelJob) bool { return j.id == id })]
}

func (m *model) enqueue(t *rapid.T) {
	like := modelJob{
		priority: rapid.Int32Range(-1, 1).Draw(t, "priority"), maxRetries: rapid.Int32Range(0, 2).Draw(t, "retries"),
		future: rapid.IntRange(0, 5).Draw(t, "future") == 5, status: job.Pending, turn: m.tick(),
	}
	opts := []option{of(m.tenant), on(m.queue), priority(like.priority), retries(like.maxRetries), task(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "task"))}
	if like.future {
		opts = append(opts, after(time.Hour))
	}
	for _, created := range must(m.Enqueue(m.ctx, slices.Repeat([]job.Draft{draft(opts...)}, m.batches.Draw(t, "jobs")))) {
		j := like
		j.id, j.reported = created.ID, map[job.ID]job.Action{}
		m.jobs = append(m.jobs, &j)
	}
}

func (m *model) claim(t *rapid.T) {
	n := m.batches.Draw(t, "n") + rapid.IntRange(0, 2).Draw(t, "more")
	due := slices.DeleteFunc(slices.Clone(m.jobs), func(j *modelJob) bool { return !j.waiting() || j.future || m.paused })
	slices.SortStableFunc(due, func(a, b *modelJob) int { return cmp.Or(cmp.Compare(b.priority, a.priority), a.turn-b.turn) })
	_, leases, err := m.Exchange(m.ctx, nil, Claim{Queue: m.queue, MaxJobs: n, LeaseSecs: 30, Singly: rapid.IntRange(0, 5).Draw(t, "singly") == 5})
	require.NoError(t, err)
	require.Len(t, leases, min(n, len(due)))
	for i, l := range leases {
		require.Equal(t, due[i].id, l.Job.ID)
		require.Equal(t, m.get(l.Job.ID), l.Job, "a lease shows the job as a read does")
		due[i].status, due[i].holder = job.Running, l.Token
		due[i].deliveries++
	}
	m.leases = append(m.leases, leases...)
}

func (m *model) spendAttempt(j *modelJob, turn int) {
	j.status, j.holder, j.turn = job.Retrying, job.ID{}, turn
	if j.deliveries > j.maxRetries {
		j.status = job.Failed
	}
}

func (m *model) report(t *rapid.T) {
	if len(m.leases) == 0 {
		t.Skip("nothing was leased yet")
	}
	// A stretch of leases with holes in it, each of a different job.
	end := len(m.leases) - rapid.IntRange(0, len(m.leases)-1).Draw(t, "age")
	stretch, stride := m.leases[max(0, end-m.batches.Draw(t, "reports")):end], rapid.IntRange(1, 3).Draw(t, "stride")
	actions := rapid.SliceOfN(rapid.SampledFrom([]job.Action{job.Complete, job.Fail, job.Release, job.Heartbeat}), 1, 3).Draw(t, "actions")
	withResults := rapid.Bool().Draw(t, "results")
	var leases []job.Lease
	var reports []*job.Report
	for i := 0; i < len(stretch); i += stride {
		if !slices.Contains(idsOf(leases), stretch[i].Job.ID) {
			r := reportsOf(actions[i%len(actions)], stretch[i])[0]
			if withResults && i%2 == 0 {
				r.Result = job.With(job.Empty, job.MemberOf("n", strings.Repeat("\x1fé", i*i)))
			}
			leases, reports = append(leases, stretch[i]), append(reports, r)
		}
	}
	turn := m.tick()
	for i, verdict := range must(m.Report(m.ctx, reports)) {
		m.judge(t, leases[i], reports[i], verdict, turn)
	}
}

func (m *model) judge(t *rapid.T, lease job.Lease, r *job.Report, verdict Verdict, turn int) {
	j, action := m.find(lease.Job.ID), r.Action
	switch {
	case j.holder == lease.Token:
	case j.reported[lease.Token] == action && action == job.Release:
		return // a later hand-back may have replaced the record of this one; either way nothing changes
	case j.reported[lease.Token] == action:
		require.Equal(t, Verdict{}, verdict)
		return
	case j.cancelledHolder == lease.Token && action == job.Heartbeat:
		require.Equal(t, Verdict{Status: job.Cancelled}, verdict)
		return
	default:
		require.Equal(t, fault.Conflict, fault.KindOf(verdict.Err))
		return
	}

	require.NoError(t, verdict.Err)
	switch action {
	case job.Heartbeat:
		return
	case job.Complete:
		if j.status, j.result = job.Completed, r.Result; r.Result == nil {
			j.result = job.Empty
		}
	case job.Fail:
		if m.spendAttempt(j, turn); j.status == job.Retrying {
			j.retries++
		}
	case job.Release:
		if j.deliveries, j.status = j.deliveries-1, job.Pending; j.deliveries > 0 {
			j.status = job.Retrying
		}
	}
	j.holder, j.reported[lease.Token] = job.ID{}, action
}

func (m *model) cancel(t *rapid.T) {
	if len(m.jobs) == 0 {
		t.Skip("there are no jobs yet")
	}
	j := m.jobs[rapid.IntRange(0, len(m.jobs)-1).Draw(t, "job")]
	if err := m.Cancel(m.ctx, m.tenant, j.id); j.status.Final() {
		require.Equal(t, fault.Conflict, fault.KindOf(err))
	} else {
		require.NoError(t, err)
		j.status, j.cancelledHolder, j.holder = job.Cancelled, j.holder, job.ID{}
	}
}

func (m *model) delete(t *rapid.T) {
	finished := slices.DeleteFunc(slices.Clone(m.jobs), func(j *modelJob) bool { return !j.status.Final() })
	if len(finished) == 0 {
		t.Skip("no job has finished yet")
	}
	gone := finished[rapid.IntRange(0, len(finished)-1).Draw(t, "job")]
	m.ok(m.DeleteJob(m.ctx, m.tenant, gone.id))
	m.jobs = slices.DeleteFunc(m.jobs, func(j *modelJob) bool { return j == gone })
	m.leases = slices.DeleteFunc(m.leases, func(l job.Lease) bool { return l.Job.ID == gone.id })
}

// page reads the jobs of one status a page at a time.
func (m *model) page(t *rapid.T) {
	status := rapid.SampledFrom(job.Statuses).Draw(t, "status")
	paging := Paging{Limit: rapid.IntRange(5, 50).Draw(t, "limit"), Ascending: rapid.Bool().Draw(t, "ascending"), WithTotal: true}
	var want, got []job.ID
	for _, j := range m.jobs {
		if j.status == status {
			want = append(want, j.id)
		}
	}
	if !paging.Ascending {
		slices.Reverse(want)
	}
	for more := true; more; more = paging.After != nil {
		page := must(m.Jobs(m.ctx, m.tenant, job.Filter{}, []job.Status{status}, paging))
		require.EqualValues(t, len(want), *page.Total)
		for _, j := range page.Items {
			got = append(got, j.ID)
		}
		paging.After = page.Next
	}
	require.Equal(t, want, got)
}

func (m *model) expire(*rapid.T) {
	m.expireLeases()
	must(m.ReclaimExpired(m.ctx, 1000))
	turn := m.tick()
	for _, j := range m.jobs {
		if j.status == job.Running {
			m.spendAttempt(j, turn)
		}
	}
}

func (m *model) pause(t *rapid.T) {
	m.paused = rapid.IntRange(0, 3).Draw(t, "pause") == 3
	if m.paused {
		m.ok(m.Pause(m.ctx, m.tenant, m.queue, nil))
	} else {
		m.ok(m.Resume(m.ctx, m.tenant, m.queue))
	}
}

func (m *model) check(t *rapid.T) {
	page := must(m.Jobs(m.ctx, m.tenant, job.Filter{}, job.Statuses, Paging{Limit: 2000, Ascending: true}))
	require.Len(t, page.Items, len(m.jobs))
	want := job.Stats{JobsCreated: int64(len(m.jobs))}
	for i, j := range m.jobs {
		got := page.Items[i]
		require.Equal(t, []any{j.id, j.status, j.deliveries, j.retries, j.result}, []any{got.ID, got.Status, got.DeliveryCount, got.RetryCount, got.Result})
		want.JobsRetried += int64(j.retries)
		switch j.status {
		case job.Completed:
			want.JobsCompleted++
		case job.Failed:
			want.JobsFailed++
			want.JobsDeadLettered++
		default:
		}
	}
	require.Equal(t, want, must(m.Stats(m.ctx, m.tenant)))
}

func TestJobsFollowTheModel(t *testing.T) { followModel(t, rapid.Just(1)) }

func TestBundledJobsFollowTheModel(t *testing.T) {
	followModel(t, rapid.SampledFrom([]int{minBundle, 1, 12, 3, 20, job.MaxBundle + 2}))
}

func followModel(t *testing.T, batches *rapid.Generator[int]) {
	b := newBench(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		m := &model{bench: &bench{Store: b.Store, t: t, ctx: b.ctx}, tenant: fmt.Sprint("tenant", runs), queue: fmt.Sprint("queue", runs), batches: batches}
		t.Repeat(map[string]func(*rapid.T){
			"": m.check, "enqueue": m.enqueue, "claim": m.claim, "report": m.report, "report again": m.report,
			"cancel": m.cancel, "expire": m.expire, "pause": m.pause, "delete": m.delete, "page": m.page,
			"roll up": func(*rapid.T) { m.ok(m.RollUpCounts(m.ctx)) },
		})
	})
}

func TestBackoffStaysWithinItsBoundsAtAnyAttempt(t *testing.T) {
	b := newBench(t)
	rapid.Check(t, func(t *rapid.T) {
		config := job.Config{
			RetryBackoff:      rapid.SampledFrom([]string{"fixed", "linear", "exponential"}).Draw(t, "backoff"),
			RetryDelaySecs:    rapid.Int32Range(0, job.MaxDelaySecs).Draw(t, "delay"),
			RetryMaxDelaySecs: rapid.Int32Range(0, job.MaxDelaySecs).Draw(t, "cap"),
			JitterFactor:      rapid.SampledFrom([]float64{0, 0.1, 1}).Draw(t, "jitter"),
		}
		for _, n := range []int{0, 1, 2, 31, 64, 310, 10_000} {
			growth := map[string]float64{"fixed": 1, "linear": float64(n + 1), "exponential": float64(int64(1) << min(n, 40))}
			ceiling := float64(config.RetryMaxDelaySecs)
			plain := min(ceiling, float64(config.RetryDelaySecs)*growth[config.RetryBackoff])

			var low, high float64
			require.NoError(t, b.pool.QueryRow(b.ctx, `SELECT min(d), max(d) FROM (SELECT queueflow.backoff($1, $2) AS d FROM generate_series(1, 20)) s`,
				config, n).Scan(&low, &high))
			require.GreaterOrEqual(t, low, plain*(1-config.JitterFactor))
			require.LessOrEqual(t, high, min(ceiling, plain*(1+config.JitterFactor)))
			require.Equal(t, config.JitterFactor > 0 && plain > 0, low < high, "jitter spreads delays, at the cap too")
		}
	})
}

func TestDefaultsAgreeInGoAndSQL(t *testing.T) {
	b := newBench(t)
	var config job.Config
	b.ok(b.pool.QueryRow(b.ctx, `SELECT queueflow.full_config(NULL)`).Scan(&config))
	require.Equal(t, job.DefaultConfig, config)
}
