package contract

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// oddObjects are JSON that a decoder or a database would change or refuse.
var oddObjects = map[string]wire.Object{
	"big integers":      `{"a":9223372036854775808,"b":-123456789012345678901234567890,"c":9007199254740993}`,
	"exact decimals":    `{"a":0.10000000000000000000001,"b":1.0,"c":1e2,"d":-0}`,
	"huge exponents":    `{"a":1e131072,"b":1e131071,"c":1E-999999}`,
	"NUL":               `{"a\u0000":"b\u0000c"}`,
	"lone surrogates":   `{"a":"\ud800","b":"x\udfff","\udc00":"\ud83d\ude00"}`,
	"scripts":           `{"日本語":"こんにちは","ar":"مرحبا","hi":"नमस्ते","emoji":"👩🏽‍🚀","combining":"é"}`,
	"escapes":           `{"html":"<a href=\"x\">&</a>","path":"C:\\new\/","sql":"'{NULL,\"\"}'","line":"\r\n\u2028"}`,
	"key order":         `{"z":1,"a":2,"m":{"y":null,"b":[]}}`,
	"repeated key":      `{"a":1,"a":2}`,
	"empty containers":  `{"":{},"a":[[],{},null,""]}`,
	"a job's own names": `{"id":1,"status":"odd","payload":null,"config":{"queue":7}}`,
}

func TestJSONComesBackAsItWasSent(t *testing.T) {
	t.Parallel()
	for name, value := range oddObjects {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			job := q.Job(M{"payload": raw(value), "metadata": raw(value)})
			q.Tenant.Create(job).OK(t)
			q.Tenant.CreateBatch(job).OK(t)
			q.Tenant.CreateEach(job).OK(t)

			leases := q.Take(t, 3)
			require.Len(t, leases, 3)
			for _, lease := range leases {
				require.Equal(t, value, lease.Job.Payload)
				require.Equal(t, value, lease.Job.Metadata)
			}

			q.Worker.Complete(leases[0], raw(value)).OK(t)
			q.Report(t, leases[1].Report("complete", M{"result": raw(value)}))
			for _, id := range leases[:2].IDs() {
				job := q.Get(t, id)
				require.Equal(t, value, job.Payload)
				require.Equal(t, value, job.Result)
				require.Equal(t, job, q.Tenant.Watch(t, id).Next(t))
				require.Contains(t, q.Tenant.Jobs("").OK(t).Jobs, job)
			}

			q.Worker.Fail(leases[2], "boom", wire.Permanent).OK(t)
			replay := q.Get(t, q.Tenant.Replay(onlyDeadLetter(t, q).ID).OK(t).JobID)
			require.Equal(t, value, replay.Payload)
			require.Contains(t, replay.Metadata, value[1:len(value)-1])
		})
	}
}

func TestNamesComeBackInAnyScript(t *testing.T) {
	t.Parallel()
	const name = `送信 "رسالة" {NULL,\} 📨`
	q := newQueue(t)
	job := q.Start(t, M{"task_name": name, "idempotency_key": name}).Job

	require.Equal(t, name, job.TaskName)
	require.Equal(t, name, job.IdempotencyKey)
	requireListed(t, q.Tenant, "task_name="+url.QueryEscape(name), job.ID)
}

// A worker cannot choose what its errors say, and must be able to report them.
func TestAnyErrorTextCanBeReported(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"NUL":            `\u0000`,
		"lone surrogate": `\ud800`,
		"invalid UTF-8":  "\xff\xfe",
		"very long":      strings.Repeat("é", 300_000),
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			message := raw(`"сбой: ` + text + `"`)
			id := q.Enqueue(t, wire.RetryAtOnce, Config{"max_retries": 1})

			q.Worker.Fail(q.Claim(t), message).OK(t)
			require.Regexp(t, "^сбой: ", q.Get(t, id).ErrorMessage)
			q.Report(t, q.Claim(t).Report("fail", M{"error": message}))
			require.Regexp(t, "^сбой: ", onlyDeadLetter(t, q).ErrorMessage)
		})
	}
}
