package dashboard

import (
	"net/http"
	"path"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestOverviewFollowsTheQueue(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Fill(t, 5)
	s.get("/ui/").ok("Backlog 5", s.Name+" no worker 5")
	s.get(s.queuePath()).ok("No worker is polling")

	leases := s.Take(t, 4)
	s.Report(t, append(leases[:2].Reports("complete"), leases[2].Report("fail", M{"error": "boom"}, wire.Permanent))...)
	s.await("/ui/", "Completed 2 in the last hour Failed 1 33.3%")
	s.get("/ui/?range=24h").ok("Backlog 1", "Running 1", "Completed 2 in the last 24 hours", "polling", "1 failed · 0 retried", "1 waiting")
	s.get("/ui/queues?name=QUEUE-").ok(s.Name)
	s.get("/ui/queues?name=other").ok("No queue has that in its name")
}

func TestQueueIsPausedAndLimited(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Name = "mail/eu?#%2F"
	s.Enqueue(t)
	s.get(s.get("/ui/").first(`class="row" href="([^"]+)"`)).ok(s.Name)

	s.post(s.queuePath()+"/pause").ok("The queue is paused.", "until it is resumed")
	require.Empty(t, s.Take(t, 1))
	s.post(s.queuePath()+"/pause", "for_secs", "3600").ok("No job starts until", "UTC")
	s.post(s.queuePath() + "/resume").ok("The queue is resumed.")
	require.Len(t, s.Take(t, 1), 1)

	limits := s.queuePath() + "/limits"
	saved := s.post(limits, "concurrency", "3", "rate", "10", "rate_secs", "0.5", "key_rate", "", "key_rate_secs", "1", "fifo", "hold", "events", "on").ok()
	require.Equal(t, "hold", saved.first(`value="(\w+)" selected`))
	s.post(limits, "concurrency", "0").is(http.StatusBadRequest, "concurrency must be at least 1")
	require.JSONEq(t, `{"concurrency":3,"rate":{"limit":10,"per_secs":0.5},"fifo":"hold","events":true}`, string(s.Tenant.Settings(s.Name).OK(t)))
	s.get("/ui/").ok("3 at once", "10 per 500ms", "keys in order")
	s.post(limits).ok()
	require.JSONEq(t, `{}`, string(s.Tenant.Settings(s.Name).OK(t)))
}

func TestBannerShowsUntilADaemonRuns(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	s := sceneAt(t, harness.Start(t, databaseURL, "--mode=api").URL)
	s.get("/ui/jobs").ok("No daemon is running")
	harness.Start(t, databaseURL, "--mode=daemon")
	wire.Eventually(t, "the banner goes", func() bool { return len(s.get("/ui/jobs").ok().all(`id="(no-daemon)"`)) == 0 })

	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	require.NoError(t, err)
	require.NotContains(t, s.get("/ui/jobs").ok().text(), "Vacuum", "a young transaction is no cause for alarm")
}

func TestScheduleShowsItsRunsAndIsSteered(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	daily := "/ui/schedules/" + s.Schedule(t, "digest", "30 9 * * *", M{"timezone": "Asia/Tokyo"}).ID
	often := s.Schedule(t, "tick", "@every 1s", M{"task_name": "tock"}).ID
	s.await("/ui/schedules/"+often, "pending tock")
	require.Equal(t, often, s.Get(t, s.get("/ui/schedules/" + often).jobs()[0]).Firing(t).CronID)
	s.get("/ui/schedules").ok("digest work on "+s.Name, "09:30:00 JST")
	require.Empty(t, s.get(daily).ok("in Asia/Tokyo", "09:30:00 JST").jobs())

	s.post(daily+"/pause").ok("digest paused", "if it is resumed")
	s.post(daily + "/resume").ok("digest active")
	require.Equal(t, "digest", s.Get(t, path.Base(s.post(daily+"/run").ok().path)).Firing(t).CronName)
	s.post(daily + "/delete").ok("The schedule is deleted.")
	s.get(daily).is(http.StatusNotFound)
}
