package input

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/wire"
)

// estate is one of each thing that a path can name.
type estate struct {
	wire.Queue
	ids   map[string]string // by the segment of a path that comes before them
	lease wire.Lease
}

func newEstate(t *testing.T, tenant, worker wire.Client) *estate {
	q := wire.NewQueue(tenant, worker)
	q.Set(t, M{"events": true})
	dead := q.Start(t)
	q.Worker.Fail(dead, "boom", wire.Permanent).OK(t)
	letter := fmt.Sprint(tenant.DeadLetters("queue=" + q.Name).OK(t).DeadLetters[0].ID)
	cron := q.Schedule(t, q.Name, "@yearly").ID
	q.SetKey(t, "k", M{"concurrency": 1})
	return &estate{Queue: q, ids: map[string]string{
		"jobs": dead.Job.ID, "dlq": letter, "dead-letters": letter, "cron": cron, "schedules": cron, "by-name": q.Name, "queues": q.Name,
		"workflows": q.Launch(t, wire.Gate("go")).ID, "signals": "go", "keys": "k", "assets": "logo.svg",
	}}
}

// renewLease gives the estate a job to report on, and leaves another so that no poll has to wait.
func (e *estate) renewLease(t *testing.T) {
	e.Fill(t, 2)
	e.lease = e.Claim(t)
	e.ids["jobs"] = e.lease.Job.ID
}

// path fills in a template with the estate's things, or where it has one with the replacement.
func (e *estate) path(template string, replacements map[string]string) string {
	segments := strings.Split(strings.TrimSuffix(template, "{$}"), "/")
	for i, segment := range segments {
		if name := strings.Trim(segment, "{}"); name == segment {
			continue
		} else if text, replaced := replacements[name]; replaced {
			segments[i] = text
		} else {
			segments[i] = e.ids[segments[i-1]]
		}
	}
	return strings.Join(segments, "/")
}

func (e *estate) samples() samples {
	job := M{"task_name": "work"}
	cron := job.With(M{"cron_expr": "@yearly"})
	test := M{"path": "list.0", "op": "ne", "value": 0}
	rate := []M{{"limit": 1, "per_secs": 1}}
	flow := wire.Define(M{"name": "a", "task_name": "work"}).With(wire.Given(M{"list": []int{1, 2}}))
	token := M{"lease_token": e.lease.Token}
	heartbeat := token.With(M{"extend_secs": 60, "progress": 1, "logs": []string{}})
	failure := token.With(M{"error": "boom", "retryable": true, "reason": "", "retry_after_secs": 1})
	return samples{
		"createJob": {job}, "jobs": {job}, "enqueue": {job}, "createBatch": {{"jobs": []M{job}}}, "createEach": {{"jobs": []M{job}}},
		"createCron": {cron.With(M{"name": rand.Text()})}, "putCronByName": {cron},
		"dedupe":         {{"key": rand.Text(), "mode": "throttle", "secs": 1}},
		"deleteJobs":     {{"status": "cancelled"}},
		"putKeySettings": {{"concurrency": 1}}, "rate": rate, "key_rate": rate,

		"createWorkflow": {flow}, "workflow": {flow}, "fan_out": {{"path": "list"}},
		"createEachWorkflow": {{"workflows": []M{flow}}}, "workflows": {flow},
		"steps": {
			{"name": "a", "task_name": "work"}, wire.Gate("a", M{"signal_timeout_secs": 1}), {"name": "a", "sleep_secs": 1}, wire.Nest("a", flow),
		},
		"when": {test, {"all": []M{test}}, {"any": []M{test}}, {"not": test}},

		"exchange": {{"max_jobs": 1}}, "heartbeat": {heartbeat}, "complete": {token}, "fail": {failure},
		"reports": {
			e.lease.Report("complete"), e.lease.Report("heartbeat", heartbeat), e.lease.Report("fail", failure),
			e.lease.Report("release", M{"delay_secs": 1}),
		},
	}
}
