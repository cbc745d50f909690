package queueflow

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	usualLease = `{"job":{"id":"a","queue_name":"q","task_name":"t","payload":{"n":1},` +
		`"config":{"max_retries":3,"retry_backoff":"fixed","jitter_factor":0.1},"status":"running",` +
		`"created_at":"2026-01-02T03:04:05.123456Z","scheduled_at":"2026-01-02T03:04:06Z","started_at":"2026-01-02T03:04:07Z",` +
		`"delivery_count":1,"retry_count":0,"metadata":{},"tenant_id":"acme"},"lease_token":"x"}`
	stepLease = `{"job":{"id":"b","workflow_id":"w","workflow_step_id":"resize"},"lease_token":"z"}`
	oddLease  = `{"novel":[1,{}],"lease_token":"y","job":{"task_name":"\"日本\u00e9\\","queue_name":null,"novel":"}",` +
		`"payload":{ "a\\": ["]\"}", {"b":"\ud800"}], "c":1e400 },"config":{"priority":-1},"error_message":"no\nluck",` +
		`"next_retry_at":"2026-01-02T03:04:05Z","retry_count":12,"idempotency_key":"k"}}`
	fullReply = `{"reports":[{"job_id":"a","code":204},{"job_id":"b","code":200,"status":"cancelled"},{"code":409,"error":"stale"}],` +
		`"novel":true,"jobs":[` + usualLease + `,` + usualLease + `,` + stepLease + `,` + stepLease + `,` + oddLease + `,` + usualLease + "]}\n"
)

// Scannable is for the tests that have a real server.
func Scannable(reply []byte) bool { return new(ExchangeReply).scan(reply) }

func TestScanTakesCompactRepliesAndNoPartOfOne(t *testing.T) {
	t.Parallel()
	if !Scannable([]byte(fullReply)) {
		t.Fatal("the scanner gave up on a compact reply")
	}
	for end := range len(strings.TrimSpace(fullReply)) {
		var reply ExchangeReply
		if reply.scan([]byte(fullReply[:end])) || !reflect.DeepEqual(reply, ExchangeReply{}) {
			t.Fatalf("the scanner took %s", fullReply[:end])
		}
	}
}

func FuzzScanAgreesWithTheGeneralDecoder(f *testing.F) {
	f.Add(fullReply)
	f.Add(`{"reports":[],"jobs":[]}`)
	f.Add(`{"jobs":[{"job":{"payload": {} }}],"reports":null}`)
	f.Add(`{"j\u006fbs":[{}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		var got, want ExchangeReply
		scanned := got.scan([]byte(data))
		// What repeated names mean is anyone's guess, so those inputs need only not crash.
		wellFormed := jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) && json.Unmarshal([]byte(data), &want, wireJSON) == nil
		if scanned && wellFormed && !reflect.DeepEqual(got, want) {
			t.Errorf("the scanner and the decoder disagree on %s", data)
		}
	})
}
