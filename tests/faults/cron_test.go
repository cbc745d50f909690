package faults

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// timeLab is two servers and two daemons on a database whose clock the test sets.
type timeLab struct {
	fleet
	db harness.Session
}

// startTimeLab hides PostgreSQL's clock functions behind shifted ones. The processes keep the
// machine's time, so every test here also shows that only the database's clock decides.
func startTimeLab(t *testing.T, now time.Time) (lab timeLab) {
	t.Helper()
	databaseURL := testdb.New(t)
	lab.db = harness.Connect(t, databaseURL)
	lab.db.Exec(`CREATE TABLE public.skew AS SELECT interval '0' AS shift`)
	for _, clock := range []string{"now", "clock_timestamp", "pg_postmaster_start_time"} {
		lab.db.Exec(fmt.Sprintf(`CREATE FUNCTION public.%[1]s() RETURNS timestamptz LANGUAGE sql
			AS 'SELECT pg_catalog.%[1]s() + shift FROM public.skew'`, clock))
	}
	lab.db.Exec(fmt.Sprintf(`ALTER DATABASE %q SET search_path = public, pg_catalog`, lab.db.Conn.Config().Database))
	lab.setClock(now)
	for i := range 2 {
		lab.servers = append(lab.servers, start(t, databaseURL, "--mode=api"))
		lab.daemons = append(lab.daemons, start(t, withApplicationName(t, databaseURL, fmt.Sprint("daemon", i)), "--mode=daemon"))
	}
	lab.a, lab.b = queueAt(lab.servers[0].URL), queueAt(lab.servers[1].URL)
	return lab
}

func withApplicationName(t *testing.T, databaseURL, name string) string {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	require.NoError(t, err)
	query := parsed.Query()
	query.Set("application_name", name)
	parsed.RawQuery = query.Encode()
	return parsed.String()
}

func (lab timeLab) setClock(now time.Time) {
	lab.db.Exec(fmt.Sprintf(`UPDATE public.skew SET shift = make_interval(secs => %d / 1e6 - extract(epoch FROM clock_timestamp()))`, now.UnixMicro()))
}

// awaitFiring returns once a schedule made just now has fired, so the daemons have had their
// chance at all that were due before.
func (lab timeLab) awaitFiring(t *testing.T) {
	t.Helper()
	canary := wire.NewQueue(lab.a.Tenant.As(harness.GlobexToken), lab.b.Worker)
	id := canary.Schedule(t, "canary", "@every 1s").ID
	canary.Claim(t)
	canary.Tenant.DeleteCron(id).OK(t)
}

// firings waits for the schedules' jobs to be n in all, and returns their occurrences.
func (lab timeLab) firings(t *testing.T, n int) []wire.Firing {
	t.Helper()
	wire.Eventually(t, fmt.Sprint(n, " jobs are created"), func() bool { return lab.a.Tenant.Stats().OK(t).JobsCreated >= n })
	lab.awaitFiring(t)
	require.Equal(t, n, lab.b.Tenant.Stats().OK(t).JobsCreated)
	return wire.Map(lab.b.Take(t, 1000), func(lease wire.Lease) wire.Firing { return lease.Job.Firing(t) })
}

func firingOf(cron wire.Cron) wire.Firing {
	return wire.Firing{CronID: cron.ID, CronName: cron.Name, DueAt: cron.NextRunAt}
}

var newYear = time.Date(2031, time.January, 1, 0, 0, 0, 0, time.UTC)

func TestReplicasThatAllDeclareAScheduleGetOneJobPerOccurrence(t *testing.T) {
	t.Parallel()
	lab := startTimeLab(t, newYear)
	declare := func() []wire.Reply[wire.FullCron] {
		return wire.Race(16, func(i int) wire.Reply[wire.FullCron] {
			q := alternate(i, lab.a, lab.b)
			return q.Tenant.PutCron("report", q.Timed(alternate(i/2, "@hourly", "0  *  * * *")))
		})
	}
	replies := declare()
	want := []wire.Firing{firingOf(replies[0].OK(t).Cron)}
	for hour := range 5 {
		lab.setClock(want[hour].DueAt)
		for _, reply := range append(replies, declare()...) {
			require.Equal(t, want[0].CronID, reply.OK(t).ID)
		}
		lab.a.Tenant.ResumeCron(want[0].CronID).OK(t) // which must not skip a run that is due
		require.Equal(t, want[hour:], lab.firings(t, hour+1))
		want = append(want, firingOf(lab.b.Tenant.CronNamed("report").OK(t).Cron))
		require.Equal(t, want[hour].DueAt.Add(time.Hour), want[hour+1].DueAt)
	}
}

func TestDaemonThatStopsInMidFireLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(t *testing.T, victim *harness.Server, then func()){
		"killed": func(_ *testing.T, victim *harness.Server, then func()) { victim.Kill(); then() },
		"frozen": whileFrozen,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := startTimeLab(t, newYear)
			var want []wire.Firing
			for i := range 50 {
				want = append(want, firingOf(lab.a.Schedule(t, fmt.Sprint(i), "@daily")))
			}
			lab.daemons[1].Stop()

			// The first daemon is held where it reads the clock, with the schedules locked and no job made yet.
			lab.db.Exec(`
				CREATE TABLE public.gate AS SELECT;
				CREATE OR REPLACE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE plpgsql AS $$
				BEGIN
					WHILE current_setting('application_name') = 'daemon0' AND current_query() = 'SELECT clock_timestamp()'
						AND txid_current_if_assigned() IS NOT NULL AND EXISTS (SELECT FROM public.gate) LOOP
						PERFORM pg_sleep(0.02);
					END LOOP;
					RETURN pg_catalog.clock_timestamp() + (SELECT shift FROM public.skew);
				END $$`)
			open := func() { lab.db.Exec(`DELETE FROM public.gate`) }
			t.Cleanup(open)
			lab.setClock(want[0].DueAt)
			lab.db.Await("the firing is held", "wait_event = 'PgSleep'")

			lab.daemons[1].Restart()
			lab.awaitFiring(t) // other schedules do not wait
			require.Empty(t, lab.b.Take(t, 1))
			strike(t, lab.daemons[0], func() {
				open()
				require.ElementsMatch(t, want, lab.firings(t, len(want)))
			})

			lab.daemons[1].Stop()
			if name == "killed" {
				lab.daemons[0].Restart()
			}
			require.Empty(t, lab.firings(t, len(want)))
		})
	}
}

func TestOutageYieldsOneCatchUpAndAPauseNone(t *testing.T) {
	t.Parallel()
	lab := startTimeLab(t, newYear)
	hourly, interval := lab.a.Schedule(t, "hourly", "@hourly"), lab.a.Schedule(t, "interval", "@every 1h")
	paused, once := lab.a.Schedule(t, "paused", "@hourly"), lab.a.Schedule(t, "once", "0 0 2,3 1 1 * 2031")
	lab.b.Tenant.PauseCron(paused.ID).OK(t)
	for _, daemon := range lab.daemons {
		daemon.Kill()
	}
	lab.setClock(newYear.Add(10*time.Hour + 30*time.Minute))
	lab.b.Tenant.ResumeCron(paused.ID).OK(t)
	for _, daemon := range lab.daemons {
		daemon.Restart()
	}

	require.ElementsMatch(t, wire.Map([]wire.Cron{hourly, interval, once}, firingOf), lab.firings(t, 3))
	for _, cron := range []wire.Cron{hourly, interval, paused} {
		require.Equal(t, cron.NextRunAt.Add(10*time.Hour), lab.b.Tenant.Cron(cron.ID).OK(t).NextRunAt, cron.Name)
	}

	// The one that ran out can still be declared, and starts again with a new timing.
	lab.b.Tenant.ResumeCron(once.ID).Refused(t, http.StatusBadRequest, "no future occurrence")
	require.Empty(t, lab.b.Tenant.NextRuns(once.ID, "").OK(t).Times)
	require.False(t, lab.b.Schedule(t, "once", once.CronExpr).Enabled)
	require.True(t, lab.b.Schedule(t, "once", "@daily").Enabled)
}

func TestClockChangeFiresFixedTimesOnceAndKeepsIntervalsGoing(t *testing.T) {
	t.Parallel()
	const quarter = 15 * time.Minute
	for name, night := range map[string]struct {
		change time.Time
		expr   string
		fires  time.Duration // after the change
	}{
		"spring": {time.Date(2031, time.March, 9, 7, 0, 0, 0, time.UTC), "30 2 * * *", 0},
		"autumn": {time.Date(2031, time.November, 2, 6, 0, 0, 0, time.UTC), "30 1 * * *", -2 * quarter},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			now, zone := night.change.Add(-3*quarter), M{"timezone": "America/New_York"}
			lab := startTimeLab(t, now)
			fixed, interval := lab.a.Schedule(t, "fixed", night.expr, zone), lab.b.Schedule(t, "interval", "*/15 * * * *", zone)
			require.Equal(t, night.change.Add(night.fires), fixed.NextRunAt)

			want := []wire.Firing{firingOf(fixed)}
			for range 6 {
				now = now.Add(quarter)
				want = append(want, wire.Firing{CronID: interval.ID, CronName: interval.Name, DueAt: now})
				lab.setClock(now)
				wire.Eventually(t, "the interval moves on", func() bool { return lab.a.Tenant.Cron(interval.ID).OK(t).NextRunAt.After(now) })
			}
			require.ElementsMatch(t, want, lab.firings(t, len(want)))
		})
	}
}

func TestOnlyTheDatabasesClockDecidesWhatIsDueOrExpired(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{-5 * time.Minute, 5 * time.Minute} {
		t.Run(skew.String(), func(t *testing.T) {
			t.Parallel()
			now := time.Now().Add(skew)
			lab := startTimeLab(t, now)
			early := lab.a.Enqueue(t, M{"run_at": now.Add(4 * time.Minute)})
			due := lab.a.Enqueue(t, M{"run_at": now.Add(-time.Second)}, Config{"retry_delay_secs": 1})
			lab.b.Worker.Fail(lab.b.Claim(t), "boom").OK(t)
			retry := lab.b.Claim(t, M{"lease_secs": 120})
			require.Equal(t, due, retry.Job.ID)

			awaitJanitor(t, lab.a)
			lab.b.Worker.Complete(retry, nil).OK(t)
			require.Empty(t, lab.b.Take(t, 1))
			lab.setClock(now.Add(4 * time.Minute))
			require.Equal(t, early, lab.b.Claim(t).Job.ID)
		})
	}
}

func TestHerdOfJobsIsNeverEarlyAndHoldsUpNoOtherQueue(t *testing.T) {
	t.Parallel()
	const batches, batch = 10, 1000
	lab, due := startTimeLab(t, newYear), newYear.Add(time.Hour)
	var herd, leased []string
	for i := range batches {
		herd = append(herd, alternate(i, lab.a, lab.b).Fill(t, batch, M{"run_at": due})...)
	}
	other := named(lab.b, "other")
	bystander := other.Enqueue(t, M{"run_at": due.Add(time.Second)})
	awaitJanitor(t, lab.a)
	require.Empty(t, lab.a.Take(t, 1))

	lab.setClock(due.Add(-time.Second))
	require.Equal(t, bystander, other.Claim(t).Job.ID, "it needs no worker to clear the herd first")
	wire.Eventually(t, "the herd is leased", func() bool {
		for _, lease := range alternate(len(leased)/batch, lab.a, lab.b).Take(t, batch) {
			require.False(t, lease.Job.StartedAt.Before(due))
			leased = append(leased, lease.Job.ID)
		}
		return len(leased) >= len(herd)
	})
	require.True(t, slices.Equal(sorted(herd), sorted(leased)), "each job is leased once")
}
