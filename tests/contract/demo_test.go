package contract

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestDemoTasksAreListedInOrder(t *testing.T) {
	t.Parallel()
	require.Equal(t, []string{"echo", "fail", "log", "sleep"}, newTenant(t).Tasks().OK(t).Tasks)
}

// runDemo runs a job on the default queue to its end.
func runDemo(t *testing.T, tenant wire.Client, task, payload string, config Config) wire.Job {
	t.Helper()
	id := tenant.Create(M{"task_name": task, "payload": raw(payload), "config": config}).OK(t).JobID
	return tenant.Wait(id, wire.LongestWait).OK(t)
}

func TestDemoTasksSucceed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ task, payload, result string }{
		{"echo", `{}`, `{"echoed":true}`},
		{"echo", `{"a":[1,{"b":"\u0000"}],"echoed":false}`, `{"a":[1,{"b":"\u0000"}],"echoed":true}`},
		{"log", `{"a":1}`, `{}`},
		{"sleep", `{}`, `{"slept_for":0}`},
		{"sleep", `{"duration":0.05}`, `{"slept_for":0.05}`},
	} {
		job := runDemo(t, newTenant(t), test.task, test.payload, nil)
		require.Equal(t, wire.Completed, job.Status, "%s %s", test.task, test.payload)
		require.JSONEq(t, test.result, string(job.Result))
	}
}

func TestEchoKeepsValuesExactly(t *testing.T) {
	t.Parallel()
	job := runDemo(t, newTenant(t), "echo", `{"n":12345678901234567890123,"s":"\ud800"}`, nil)
	require.Contains(t, job.Result, `"n":12345678901234567890123`)
	require.Contains(t, job.Result, `"s":"\ud800"`)
}

func TestDemoTasksFail(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		task, payload, message string
		deliveries             int
	}{
		{"fail", `{}`, "intentional failure", 2},
		{"fail", `{"message":"no good","permanent":true}`, "no good", 1},
		{"sleep", `{"duration":600}`, "job exceeded its timeout", 2},
	} {
		job := runDemo(t, newTenant(t), test.task, test.payload, Config{"max_retries": 1, "retry_delay_secs": 0, "timeout": 1})
		require.Equal(t, wire.Failed, job.Status, "%s %s", test.task, test.payload)
		require.Equal(t, test.message, job.ErrorMessage)
		require.Equal(t, test.deliveries, job.DeliveryCount)
	}
}

func TestDemoWorkerHandsOtherTasksBack(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	id := tenant.Create(M{"task_name": "someone-elses", "config": Config{"max_retries": 0}}).OK(t).JobID
	wire.Eventually(t, "the job is handed back", func() bool {
		return slices.Contains(tenant.Attempts(id).OK(t).Outcomes(), "released")
	})
	tenant.Cancel(id).OK(t)
	require.Empty(t, tenant.DeadLetters("").OK(t).DeadLetters)
}

func TestDemoWorkerKeepsToTheDefaultQueue(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, M{"task_name": "echo"})
	require.NotEqual(t, q.Name, runDemo(t, q.Tenant, "echo", `{}`, nil).QueueName)
	require.Empty(t, q.Tenant.Attempts(id).OK(t).Attempts)
}
