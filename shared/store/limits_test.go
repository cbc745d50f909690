package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/job"
)

func key(name string) option {
	return func(d *job.Draft) {
		if name != "" {
			d.Extras.Key = &name
		}
	}
}

func (b *bench) limit(settings job.QueueSettings) {
	b.ok(b.SetQueueSettings(b.ctx, acme, mail, settings))
}

// limitedJob is what the model of limits knows of a job. They are kept in creation order.
type limitedJob struct {
	id      job.ID
	key     string
	state   string // waiting, asleep, running, dead or gone
	lease   job.Lease
	retries int
}

type limitModel struct {
	*bench
	tenant, queue string
	settings      job.QueueSettings
	overrides     map[string]int32
	jobs          []*limitedJob
}

func (m *limitModel) where(test func(*limitedJob) bool) []*limitedJob {
	return slices.DeleteFunc(slices.Clone(m.jobs), func(j *limitedJob) bool { return !test(j) })
}

func (m *limitModel) mayStart(j *limitedJob) bool {
	running := m.where(func(other *limitedJob) bool { return other.state == "running" })
	if j.state != "waiting" || m.settings.Concurrency != nil && len(running) >= int(*m.settings.Concurrency) {
		return false
	}
	if j.key == "" {
		return true
	}
	busy := int32(len(slices.DeleteFunc(running, func(other *limitedJob) bool { return other.key != j.key })))
	if fifo := m.settings.FIFO; fifo != nil {
		line := m.where(func(other *limitedJob) bool {
			return other.key == j.key && (other.state == "waiting" || other.state == "asleep")
		})
		held := *fifo == "hold" && len(m.where(func(other *limitedJob) bool { return other.key == j.key && other.state == "dead" })) > 0
		return busy == 0 && line[0] == j && !held
	}
	if own, overridden := m.overrides[j.key]; overridden {
		return busy < own
	}
	return m.settings.KeyConcurrency == nil || busy < *m.settings.KeyConcurrency
}

var keys = rapid.SampledFrom([]string{"a", "b", "c", ""})

func (m *limitModel) enqueue(t *rapid.T) {
	for range rapid.IntRange(1, 3).Draw(t, "jobs") {
		j := &limitedJob{key: keys.Draw(t, "key"), state: "waiting"}
		opts := []option{of(m.tenant), on(m.queue), key(j.key), retries(1), priority(rapid.Int32Range(-1, 1).Draw(t, "priority"))}
		if rapid.IntRange(0, 7).Draw(t, "delayed") == 7 {
			opts, j.state = append(opts, after(time.Hour)), "asleep"
		}
		j.id = m.bench.enqueue(opts...)
		m.jobs = append(m.jobs, j)
	}
}

// claim checks that the limits are exact, and that they are fully used.
func (m *limitModel) claim(t *rapid.T) {
	// Rechecks that would come within moments come now.
	m.sql(`UPDATE queueflow.turns SET at = now() WHERE at > now() AND at < now() + interval '11 seconds'`)
	n := rapid.IntRange(1, 5).Draw(t, "n")
	_, leases, err := m.Exchange(m.ctx, nil, Claim{Queue: m.queue, MaxJobs: n, LeaseSecs: 30})
	require.NoError(t, err)
	for _, lease := range leases {
		j := m.where(func(j *limitedJob) bool { return j.id == lease.Job.ID })[0]
		require.True(t, m.mayStart(j), "a job of key %q started over a limit", j.key)
		j.state, j.lease = "running", lease
	}
	if len(leases) < n {
		require.Empty(t, m.where(m.mayStart), "jobs that may start were left")
	}
	for _, j := range m.where(func(j *limitedJob) bool { return j.state == "waiting" }) {
		reason := must(m.Explain(m.ctx, m.tenant, j.id)).Reason
		require.Equal(t, m.mayStart(j), reason == "waiting_turn", reason)
	}
}

func (m *limitModel) end(t *rapid.T) {
	live := m.where(func(j *limitedJob) bool { return j.state != "gone" })
	if len(live) == 0 {
		t.Skip("no job is left")
	}
	if running := m.where(func(j *limitedJob) bool { return j.state == "running" }); len(running) > 0 && rapid.IntRange(0, 3).Draw(t, "any") < 3 {
		live = running
	}
	j := live[rapid.IntRange(0, len(live)-1).Draw(t, "job")]
	switch how := rapid.SampledFrom([]job.Action{job.Complete, job.Fail, job.Release, "cancel"}).Draw(t, "how"); {
	case j.state == "dead":
		m.sql(`SELECT queueflow.delete_jobs($1)`, uuidsOf([]job.ID{j.id}))
		j.state = "gone"
	case j.state != "running" || how == "cancel":
		m.ok(m.Cancel(m.ctx, m.tenant, j.id))
		j.state = "gone"
	default:
		m.report(how, j.lease)
		if j.state = "waiting"; how == job.Complete {
			j.state = "gone"
		} else if how == job.Fail {
			if j.retries++; j.retries > 1 {
				j.state = "dead"
			}
		}
	}
}

func (m *limitModel) changeSettings(t *rapid.T) {
	limits := rapid.Ptr(rapid.Int32Range(1, 3), true)
	m.settings = job.QueueSettings{Concurrency: rapid.Ptr(rapid.Int32Range(2, 6), true).Draw(t, "concurrency")}
	if rapid.Bool().Draw(t, "ordered") {
		m.settings.FIFO = new(rapid.SampledFrom([]string{"skip", "hold"}).Draw(t, "fifo"))
	} else {
		m.settings.KeyConcurrency = limits.Draw(t, "key concurrency")
	}
	m.ok(m.SetQueueSettings(m.ctx, m.tenant, m.queue, m.settings))
}

func (m *limitModel) override(t *rapid.T) {
	if rapid.Bool().Draw(t, "remove") {
		delete(m.overrides, "a")
		m.ok(m.SetKeySettings(m.ctx, m.tenant, m.queue, "a", nil))
		return
	}
	m.overrides["a"] = 1
	m.ok(m.SetKeySettings(m.ctx, m.tenant, m.queue, "a", &job.KeySettings{Concurrency: new(int32(1))}))
}

func TestLimitsFollowTheModel(t *testing.T) {
	b := newBench(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		name := fmt.Sprint("run", runs)
		m := &limitModel{bench: &bench{Store: b.Store, t: t, ctx: b.ctx}, tenant: name, queue: name, overrides: map[string]int32{}}
		t.Repeat(map[string]func(*rapid.T){
			"enqueue": m.enqueue, "claim": m.claim, "claim again": m.claim, "end": m.end, "end again": m.end,
			"settings": m.changeSettings, "override": m.override,
		})
	})
}

func TestAFreeKeyCostsTheSameBehindAFullOne(t *testing.T) {
	for name, settings := range map[string]job.QueueSettings{
		"concurrency": {KeyConcurrency: new(int32(1))}, "fifo": {FIFO: new("hold")}, "rate": {KeyRate: &job.Rate{Limit: 1, PerSecs: 3600}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMetered(t)
			m.sql(`ANALYZE`)
			m.limit(settings)
			m.enqueue(key("full"))
			require.Len(t, m.claim(10), 1)
			claimFree := func() cost {
				id := m.enqueue(key(job.NewSecret().String()))
				return m.cost(func() { require.Equal(t, []job.ID{id}, idsOf(m.claim(10))) })
			}
			claimFree()
			small := claimFree()
			m.fill(many, key("full"), priority(9))
			// Each batch left the full key one turn, which the next claim clears.
			first := claimFree()
			first.pages -= 3 * many / fillBatch
			requireFlat(t, small, first, "first claim")
			requireFlat(t, small, claimFree(), "claim")
			id := m.enqueue()
			requireFlat(t, small, m.cost(func() { require.Equal(t, []job.ID{id}, idsOf(m.claim(10))) }), "claim of a job with no key")
		})
	}
}

// A transaction that began before the settings changed puts its job in the wrong place.
func TestAJobThatRacedWithTheSettingsIsStillLimited(t *testing.T) {
	b := newBench(t)
	open, batch := b.begin(t, pgx.TxOptions{}), new(pgx.Batch)
	early := newDraftRows(&insertion{drafts: []job.Draft{draft(key("a")), draft(key("a"))}})
	early.queueInsert(batch)
	b.ok(open.SendBatch(b.ctx, batch).Close())
	b.limit(job.QueueSettings{FIFO: new("skip")})
	b.enqueue(key("a"))
	b.ok(open.Commit(b.ctx))
	require.Equal(t, early.ids[:1], idsOf(b.claim(10)))
}

func TestAWaiterLearnsWhenTheNextTokenComes(t *testing.T) {
	b := newBench(t)
	b.limit(job.QueueSettings{Rate: &job.Rate{Limit: 2, PerSecs: 3600}})
	b.fill(3)
	require.Len(t, b.claim(10), 2)
	c := &claiming{Claim: Claim{Queue: mail, MaxJobs: 1, LeaseSecs: 30}}
	b.ok(b.try(b.ctx, c))
	require.Empty(t, c.leases)
	require.InDelta(t, 3600, c.retryIn.Seconds(), 600)
	require.False(t, must(queryValue[bool](b.ctx, b.Store, `SELECT queueflow.has_claimable($1)`, mail)))
}

func TestRowsThatHaveLapsedAreForgotten(t *testing.T) {
	b := newBench(t)
	unique := func(d *job.Draft) { d.Extras.Dedupe = &job.Dedupe{Key: d.Task, Mode: "unique"} }
	b.limit(job.QueueSettings{Rate: &job.Rate{Limit: 10, PerSecs: 0.001}})
	b.enqueue(unique)
	b.drain(job.Complete)
	live := b.enqueue(task("other"), unique)
	b.sql(`UPDATE queueflow.dedupe_keys SET check_at = now() - interval '1 second'`)
	b.ok(b.ForgetLapsed(b.ctx, 1))
	require.Equal(t, []int{0, 1}, []int{b.number(`SELECT count(*) FROM queueflow.starts`), b.number(`SELECT count(*) FROM queueflow.dedupe_keys`)})
	require.Equal(t, live, b.enqueue(task("other"), unique))
}

func TestNoKeyIsStrandedWhenSettingsGoAndComeBack(t *testing.T) {
	b := newBench(t)
	b.limit(job.QueueSettings{KeyConcurrency: new(int32(10_000))})
	b.fill(5000, key("a"))
	b.fill(10, key("b"))
	// As if another change came between two batches of the work that follows the first.
	b.sql(`UPDATE queueflow.queues SET key_concurrency = NULL`)
	require.True(t, must(b.realignSome(b.ctx, acme, mail)))
	b.ok(b.SetKeySettings(b.ctx, acme, mail, "other", &job.KeySettings{Concurrency: new(int32(1))}))
	require.Equal(t, 5010, b.drain(job.Complete))
}
