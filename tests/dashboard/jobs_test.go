package dashboard

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestJobsAreFilteredPagedAndFound(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	failed := s.bury("boom", M{"task_name": "charge", "tags": []string{"eu"}, "idempotency_key": "order 7", "payload": M{"card": "Visa"}}, wire.Key("acct"))
	waiting := s.Fill(t, 60)
	slices.Reverse(waiting)

	first := s.get("/ui/jobs?status=pending").ok("pending 60", "failed 1")
	require.Equal(t, waiting, append(first.jobs(), s.get(first.next()).ok().jobs()...))
	for _, query := range []string{
		"status=failed", "task_name=charge", "key=acct", "tag=eu", "payload=vISA", "idempotency_key=order+7", "task_name=charge&queue=" + s.Name,
		"tag=eu&key=&created_after=2020-01-01T00:00", "created_before=" + url.QueryEscape(s.Get(t, failed).CreatedAt.Add(time.Microsecond).Format(time.RFC3339Nano)),
	} {
		require.Equal(t, []string{failed}, s.get("/ui/jobs?"+query).ok().jobs(), query)
	}
	s.get("/ui/jobs?created_before=2020-01-01T00:00").ok("No jobs match")
	s.get("/ui/jobs?payload=nothing").ok("No jobs match", "up to 1,000 jobs", "reached the oldest job")
	for query, complaint := range map[string]string{
		"status=lost": "status must be one of", "created_after=soon": "created_after must be", "cursor=x": "cursor", "payload=%00": "payload must", "key=%zz": "malformed",
	} {
		s.get("/ui/jobs?"+query).is(http.StatusBadRequest, complaint)
	}

	flow, cron := s.Launch(t, wire.Gate("go")).ID, s.Schedule(t, "nightly", "@daily").ID
	for text, want := range map[string]string{
		" " + strings.ToUpper(failed): "/ui/jobs/" + failed, `"` + flow + `"`: "/ui/workflows/" + flow, cron: "/ui/schedules/" + cron,
		"order 7": "/ui/jobs?idempotency_key=order+7",
	} {
		require.Equal(t, want, s.get("/ui/find?q="+url.QueryEscape(text)).ok().path)
	}
	s.get("/ui/jobs/nonsense").is(http.StatusNotFound, "job not found")
}

func TestJobPageTellsItsStory(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	id := s.Enqueue(t, M{"payload": M{"to": "someone"}, "metadata": M{"cron_id": 7}}, wire.Config{"retry_delay_secs": 3600})
	address := "/ui/jobs/" + id
	s.get(address).ok("no worker has asked the queue", `"to": "someone"`)

	lease := s.Claim(t)
	for percent, progress := range map[string]any{"25%": M{"done": 1, "total": 4}, "40%": 40, "100%": M{"percent": 250}, `"halfway"`: "halfway"} {
		s.Worker.Heartbeat(lease, 600, M{"progress": progress, "logs": []string{"dialling"}}).OK(t)
		s.get(address).ok(percent, "Attempt 1 running", "dialling")
	}
	s.Worker.Fail(lease, "line busy").OK(t)
	s.get(address).ok("the last attempt failed", "Attempt 1 failed", "line busy", "4 log lines")
	s.get("/ui/jobs").ok("pending 0 retrying 1")

	s.get(address)
	s.post(address+"/promote").ok("The job is due now.", "waiting for a free worker")
	require.NotContains(t, s.get(address).text(), "The job is due now.", "news is shown once")
	s.Worker.Complete(s.Claim(t), M{"sent": true}).OK(t)
	s.get(address).ok(`"sent": true`, "Attempt 2 completed")
	s.post(address+"/cancel").is(http.StatusConflict, "already completed")
	s.post(address+"/delete").ok("The job is deleted.", "No jobs yet")
}

func TestJobIsCreatedFromTheForm(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	payload := "{\r\n \"n\": 12345678901234567890123}"
	created := s.post("/ui/jobs", "task_name", " greet ", "queue", s.Name, "payload", payload, "delay_secs", "3600",
		"priority", "-2", "max_retries", "0", "key", "k", "tags", "a, b,", "timeout_secs", "").ok("The job is created.", "not due yet", "12345678901234567890123")
	j := s.Get(t, path.Base(created.path))
	require.Equal(t, []any{"greet", s.Name, "k"}, []any{j.TaskName, j.QueueName, j.Key()})
	require.EqualValues(t, -2, j.Config.Priority)
	require.Equal(t, []string{j.ID}, s.get("/ui/jobs?tag=b").jobs())
	require.Equal(t, "a, b", s.get("/ui/jobs/new?like="+j.ID).ok("12345678901234567890123").first(`name="tags" value="([^"]*)"`))

	for complaint, fields := range map[string][]string{
		"task_name is required": {"task_name", " "}, "payload is not valid JSON": {"payload", "{oops"}, "payload must be a JSON object": {"payload", "[]"},
		"max_retries must be between": {"max_retries", "5000"}, "priority must be an integer": {"priority", "NaN"},
		"delay_secs must be between": {"delay_secs", "-1"}, "delay_secs must be a number": {"delay_secs", "soon"}, "must not contain spaces": {"queue", "a b"},
	} {
		s.post("/ui/jobs", append([]string{"task_name", "greet"}, fields...)...).is(http.StatusBadRequest, complaint)
	}
	s.post("/ui/jobs", "payload", strings.Repeat("x", 4<<20)).is(http.StatusRequestEntityTooLarge, "over the limit")
	require.Len(t, s.Tenant.Jobs("").OK(t).Jobs, 1)
}

func TestLargestPayloadMakesASmallPage(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	var deep any = make([]int, 5000)
	for range 120 {
		deep = []any{deep}
	}
	for _, payload := range []M{{"text": strings.Repeat("é<", 120_000)}, {"deep": deep}} {
		id := s.Enqueue(t, M{"payload": payload})
		require.Less(t, len(s.get("/ui/jobs/"+id).ok("only the start").html), 100_000)
		require.Greater(t, len(s.get("/ui/jobs/"+id+"/json").ok().html), 10_000)
	}
	require.Less(t, len(s.get("/ui/jobs").ok().html), 20_000)
}

func TestBulkActionsSpareWhatCameAfterThePage(t *testing.T) {
	t.Parallel()
	s := newScene(t, "--max-batch=2")
	other := s.Enqueue(t, M{"task_name": "other"})
	for range 21 {
		s.Enqueue(t)
	}
	cancel := s.get("/ui/jobs?status=pending&task_name=work").first(`action="(/ui/jobs/cancel[^"]+)"`)
	later := s.Enqueue(t)
	s.post(cancel).ok("Cancelled 20 jobs, the most at one time")
	s.post(cancel).ok("Cancelled 1 job.")
	s.post(cancel+"&payload=x").is(http.StatusBadRequest, "payload is not a known field")

	remove := s.get("/ui/jobs?status=cancelled").first(`action="(/ui/jobs/delete[^"]+)"`)
	s.post(remove).ok("Deleted 20 jobs")
	s.post(remove).ok("Deleted 1 job.")
	require.Equal(t, []string{later, other}, s.get("/ui/jobs").jobs())
}

func TestBulkActionThatFailsPartwaySaysWhatItDid(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	s := sceneAt(t, harness.Start(t, databaseURL, "--max-batch=2").URL)
	for _, message := range []string{"first", "second", "third"} {
		s.bury(message)
	}
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `ALTER TABLE queueflow.dead_letters ADD CHECK (error <> 'third' OR replayed_at IS NULL)`)
	require.NoError(t, err)

	s.post("/ui/dead-letters/replay").is(http.StatusInternalServerError, "Replayed 2 dead letters, but the next batch failed")
}

func TestActionIsConfirmedThoughTheNextPageFails(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.get("/ui/jobs/nothing").is(http.StatusNotFound)
	s.post(s.queuePath()+"/pause").is(http.StatusNotFound, "The queue is paused.")
}

func TestDeadLettersAreReplayedByGroupAndSpread(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	long := "timeout\r\n" + strings.Repeat("stack ", 1000)
	for _, message := range []string{long, long, long, long + "more", "Timeout"} {
		s.bury(message)
	}
	s.Launch(t, s.Step("a"))
	s.FailStep(t, "a")

	p := s.get("/ui/dead-letters").ok("Dead letters 6", "3 work timeout", "1 work Timeout", "Replay 5 dead letters?", "leaves out 1 workflow step")
	group := p.first(`action="(/ui/dead-letters/replay[^"]*like=[^"]+)"`)
	require.Len(t, s.get("/ui/dead-letters?like=1").ok("3 jobs failed with this error").all(`<tr id="letter-(\d+)"`), 3)
	require.Len(t, s.get("/ui/dead-letters?error_contains=MORE").ok().all(`<tr id="letter-(\d+)"`), 1)
	s.get("/ui/dead-letters?queue=elsewhere").ok("No dead letters match")

	s.bury(long) // after the page was read
	s.post(group, "spread_secs", "-1").is(http.StatusBadRequest, "spread_secs")
	s.post(group, "spread_secs", "3600").ok("Replayed 3 dead letters.")
	replays := s.Tenant.Jobs("status=pending&order_by=created_at+ASC").OK(t).Jobs
	require.Len(t, replays, 3)
	require.Equal(t, 40*time.Minute, replays[2].ScheduledAt.Sub(replays[0].ScheduledAt))

	s.post("/ui/dead-letters/4/delete").ok("The dead letter is deleted.")
	s.post("/ui/dead-letters/5/replay").ok("Replayed as this job.", "Replay of")
	s.post("/ui/dead-letters/5/replay").is(http.StatusConflict, "already replayed")
	s.post(s.get("/ui/dead-letters").first(`action="(/ui/dead-letters/replay[^"]+)"`)).ok("Replayed 1 dead letter.", "Dead letters 1")
}
