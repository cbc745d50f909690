package upgrades

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

var saveAs = flag.String("save", "", "first save a database made by this tree, as testdata/NAME.dump and NAME.json")

// saved is what a client knew of a database when it was dumped.
type saved struct {
	Token, Workflow, Keyed, Delayed string
	Running, Bundled                struct{ ID, Token string }
	Replies                         map[string]json.RawMessage // by path
}

// Each version of the schema leaves a database in testdata, which every later one must open whole.
func TestEverySavedDatabaseOpensWholeAndCarriesOn(t *testing.T) {
	t.Parallel()
	if *saveAs != "" {
		save(t, filepath.Join("testdata", *saveAs))
	}
	dumps, err := filepath.Glob("testdata/*.dump")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, path := range dumps {
		t.Run(filepath.Base(path), func(t *testing.T) { open(t, strings.TrimSuffix(path, ".dump")) })
	}
}

func open(t *testing.T, name string) {
	var s saved
	require.NoError(t, json.Unmarshal(read(t, name+".json"), &s))
	db := harness.NewDatabase(t, nil)
	run(t, db, read(t, name+".dump"), "pg_restore", "--exit-on-error", "--no-owner")

	// With no daemon, the time that has passed changes nothing.
	q := queueAt(harness.Start(t, db.URL, "--mode=api").URL, "saved")
	q.Tenant = q.Tenant.As(s.Token)
	for path, reply := range s.Replies {
		require.JSONEq(t, string(reply), string(q.Tenant.Send(http.MethodGet, wire.Prefix+path, nil).OK(t)), path)
	}
	require.Equal(t, wire.Pending, q.FollowAfter(t, 0).Next(t, 1)[0].Status)

	require.Equal(t, s.Keyed, q.Tenant.Keyed("once").Create(q.Job()).OK(t).JobID)
	require.Equal(t, s.Keyed, q.Enqueue(t, wire.Unique("one")))
	q.Worker.Complete(wire.Lease{Job: wire.Job{ID: s.Running.ID}, Token: s.Running.Token}, nil).OK(t)
	q.Worker.Complete(wire.Lease{Job: wire.Job{ID: s.Bundled.ID}, Token: s.Bundled.Token}, nil).OK(t)
	plain := q
	plain.Name = "plain"
	require.Len(t, plain.Take(t, 10), 3)
	q.Tenant.Promote(s.Delayed).OK(t)
	require.Subset(t, q.Take(t, 10).IDs(), []string{s.Keyed, s.Delayed})

	harness.Start(t, db.URL, "--mode=daemon")
	q.Tenant.Signal(s.Workflow, "approve", nil).OK(t)
	steps := q
	steps.Name = "steps"
	require.Contains(t, steps.CompleteStep(t, "last", nil).Payload, "from before the dump")
	wire.Eventually(t, "the workflow completes", func() bool { return q.Tenant.Workflow(s.Workflow).OK(t).Status == "completed" })
}

func save(t *testing.T, name string) {
	db := harness.NewDatabase(t, nil)
	server := harness.Start(t, db.URL)
	q, steps := queueAt(server.URL, "saved"), queueAt(server.URL, "steps")
	q.Set(t, M{"events": true, "key_concurrency": 2, "rate": wire.Rate(100, time.Minute)})
	q.SetKey(t, "a", M{"concurrency": 3})

	done := q.Start(t, wire.Key("a"), M{"payload": M{"text": "naïve \x00 ☃"}, "metadata": M{"by": "test"}, "tags": []string{"kept"}})
	q.Worker.Heartbeat(done, 60, M{"progress": 50, "logs": []string{"half way"}}).OK(t)
	q.Worker.Complete(done, M{"total": 3}).OK(t)
	q.Worker.Fail(q.Start(t), "for good", wire.Permanent).OK(t)
	q.Worker.Fail(q.Start(t, wire.Config{"retry_delay_secs": 3600, "priority": 7}), "for now").OK(t)
	q.Tenant.Cancel(q.Enqueue(t)).OK(t)
	running := q.Start(t)
	plain := queueAt(server.URL, "plain")
	plain.Fill(t, 10)
	bundled := plain.Worker.Exchange(plain.Name, M{"max_jobs": 7}).OK(t).Jobs
	plain.Report(t, bundled[:3].Reports("complete")...)
	plain.Worker.Complete(bundled[3], M{"in": "a bundle"}).OK(t)
	q.Worker.Fail(q.Start(t, wire.Key("b"), M{"tags": []string{"kept"}}), "with marks", wire.Permanent).OK(t)
	flow := steps.Launch(t, steps.Step("first"), wire.Gate("approve", wire.After("first")), steps.Step("last", wire.After("approve")))
	steps.CompleteStep(t, "first", M{"word": "from before the dump"})
	flow.AwaitStep(t, "approve", "running")
	q.Tenant.PauseCron(q.Schedule(t, "nightly", "0 3 * * *", M{"timezone": "Europe/Oslo"}).ID).OK(t)

	s := saved{Workflow: flow.ID, Delayed: q.Enqueue(t, wire.RunIn(time.Hour)), Replies: map[string]json.RawMessage{}}
	s.Keyed = q.Tenant.Keyed("once").Create(q.Job(wire.Key("a"), wire.Unique("one"))).OK(t).JobID
	s.Running.ID, s.Running.Token = running.Job.ID, running.Token
	s.Bundled.ID, s.Bundled.Token = bundled[5].Job.ID, bundled[5].Token
	st, err := store.Open(t.Context(), store.Options{URL: db.URL})
	require.NoError(t, err)
	defer st.Close()
	_, s.Token, err = st.CreateAccessKey(t.Context(), "", job.Access{Tenant: harness.Acme})
	require.NoError(t, err)

	paths := []string{
		"/jobs", "/jobs?tag=kept", "/jobs?key=a", "/dlq", "/dlq?tag=kept", "/dlq/groups",
		"/workflows/" + flow.ID, "/workflows/" + flow.ID + "/steps",
		"/cron/by-name/nightly", "/queues/saved/settings", "/queues/saved/keys/a", "/stats",
	}
	for _, id := range q.Tenant.Jobs("").OK(t).IDs() {
		paths = append(paths, "/jobs/"+id+"/attempts")
	}
	for _, path := range paths {
		s.Replies[path] = json.RawMessage(q.Tenant.Send(http.MethodGet, wire.Prefix+path, nil).OK(t))
	}
	server.Stop()
	known, err := json.MarshalIndent(s, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name+".json", append(known, '\n'), 0o644))
	require.NoError(t, os.WriteFile(name+".dump", run(t, db, nil, "pg_dump", "--format=custom", "--no-owner"), 0o644))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}
