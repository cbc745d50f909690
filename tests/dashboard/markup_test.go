//go:build browser

package dashboard

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// markup would leave any element or attribute that it were written into unescaped, and add an
// element or an attribute named inert. It has no spaces, so that a queue may be called by it.
func markup(field string) string {
	return `"'/inert=1><inert/></title></textarea></svg><img/inert/src=x>&lt;` + field
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	token := tokenFor(t, markup("tenant"), time.Hour)
	s.Tenant, s.Name = s.Tenant.As(token), markup("queue")

	lease := s.Start(t, wire.Key(markup("key")), M{
		"task_name": markup("task"), "tags": []string{markup("tag")}, "idempotency_key": markup("once"),
		"payload": markedUp("payload"), "metadata": markedUp("metadata"),
	})
	s.Worker.Heartbeat(lease, 600, M{"progress": markedUp("progress"), "logs": []string{markup("log")}}).OK(t)
	s.Worker.Fail(lease, markup("error"), wire.Permanent).OK(t)
	done := s.Start(t)
	s.Worker.Complete(done, markedUp("result")).OK(t)

	steps := []M{
		s.Step(markup("step"), M{"task_name": markup("task"), "on_failure": "continue"}), {"name": "gate", "signal": markup("signal")},
		wire.Nest("nest", wire.Define(wire.Gate("inner")).With(M{"name": markup("child")})),
	}
	small := s.LaunchWith(t, M{"name": markup("workflow"), "context": markedUp("context")}, steps...)
	s.Worker.Fail(s.Claim(t), markup("error"), wire.Permanent).OK(t)
	small.AwaitStep(t, markup("step"), "failed")
	for i := range 100 {
		steps = append(steps, s.Step(strings.Repeat("x", i+1), wire.After("gate")))
	}
	large := s.Launch(t, steps...)
	s.Worker.Fail(s.Claim(t), markup("error"), wire.Permanent).OK(t)
	cron := s.Schedule(t, markup("schedule"), "@daily", M{"task_name": markup("task"), "payload": markedUp("payload")})
	s.SetKey(t, markup("key"), M{"paused_until": time.Now().Add(time.Hour)})
	held := s.Enqueue(t, wire.Key(markup("key")))

	typed := url.QueryEscape(markup("typed"))
	b := browse(t, s.url, token)
	for path, fields := range map[string]string{
		"/ui/":                     "tenant queue",
		"/ui/queues":               "queue",
		"/ui/queues?name=" + typed: "typed",
		s.queuePath():              "queue",
		"/ui/queues/" + url.PathEscape(markup("typed")): "typed",
		"/ui/jobs": "task error",
		"/ui/jobs?queue=" + typed + "&task_name=" + typed + "&payload=" + typed + "&key=" + typed + "&tag=" + typed: "typed",
		"/ui/find?q=" + typed:                      "typed",
		"/ui/jobs/" + lease.Job.ID:                 "queue task key tag once payload metadata progress log error",
		"/ui/jobs/" + lease.Job.ID + "/json":       "payload",
		"/ui/jobs/" + done.Job.ID:                  "result",
		"/ui/jobs/" + held:                         "key",
		"/ui/jobs/new?like=" + lease.Job.ID:        "queue task key tag payload",
		"/ui/dead-letters":                         "task error",
		"/ui/dead-letters?like=1":                  "task error",
		"/ui/dead-letters?error_contains=" + typed: "typed",
		"/ui/workflows":                            "workflow child",
		"/ui/workflows/" + small.ID:                "workflow step task signal child context error",
		"/ui/workflows/" + large.ID + "?step=0":    "step task",
		"/ui/schedules":                            "schedule task queue",
		"/ui/schedules/" + cron.ID:                 "schedule task queue payload",
		"/ui/sign-in?next=" + typed:                "typed",
	} {
		b.open(path)
		require.Equal(t, "0", b.eval(`document.querySelectorAll("inert, [inert]").length`), path)
		shown := b.eval(`document.body.textContent + [...document.querySelectorAll("input")].map(e => e.value)`)
		for field := range strings.FieldsSeq(fields) {
			require.Contains(t, shown, markup(field)[1:], path) // JSON has a backslash before the first quote
		}
	}

	b.open("/ui/jobs")
	s.Enqueue(t, M{"task_name": markup("live")})
	b.see("#jobs", markup("live"))
	require.Equal(t, "0", b.eval(`document.querySelectorAll("inert, [inert]").length`))
}

// markedUp is an object with markup in its name and its value.
func markedUp(field string) M { return M{markup(field): markup(field)} }
