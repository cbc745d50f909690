package conformance

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/queueflow/queueflow/tests/wire"
)

func (s *scene) deadLetterReason(id string) string {
	s.Helper()
	for _, letter := range s.queue.Tenant.DeadLetters("queue=" + s.queue.Name).OK(s).DeadLetters {
		if letter.JobID == id {
			return letter.Reason
		}
	}
	return "no dead letter"
}

func resultsBecomeObjects(s *scene) {
	s.start(options{})
	for payload, result := range map[string]string{
		`{}`:                            `{}`,
		`{"value": null}`:               `{}`,
		`{"value": {}}`:                 `{}`,
		`{"value": {"a": [1.5, null]}}`: `{"a": [1.5, null]}`,
		`{"value": [1, "two"]}`:         `{"value": [1, "two"]}`,
		`{"value": []}`:                 `{"value": []}`,
		`{"value": "{}"}`:               `{"value": "{}"}`,
		`{"value": ""}`:                 `{"value": ""}`,
		`{"value": 0}`:                  `{"value": 0}`,
		`{"value": false}`:              `{"value": false}`,
	} {
		id := s.queue.Enqueue(s, M{"task_name": "return", "payload": json.RawMessage(payload)})
		s.sameJSON("result of "+payload, string(s.ends(id, wire.Completed, 1).Result), result)
	}

	// Another attempt would only make the same result.
	s.mentions(s.ends(s.enqueue("large", M{"bytes": 1 << 20}, oneRetry), wire.Failed, 1).ErrorMessage, "result")
	s.ends(s.enqueue("large", M{"bytes": 3 << 20}, oneRetry), wire.Failed, 1)
	s.ends(s.enqueue("large", M{"bytes": 1<<20 - 100}), wire.Completed, 1)
}

func failuresAreRetriedOrFinal(s *scene) {
	s.start(options{}) // One handler serves them all, so it has to survive each.
	for _, c := range []struct {
		task       string
		payload    M
		config     Config
		deliveries int
		reason     string
	}{
		{"fail", M{"times": 1}, oneRetry, 2, "max_attempts_exceeded"},
		{"fail", M{"times": 1, "permanent": true}, oneRetry, 1, "non_retryable"},
		{"fail", M{"times": 1, "retry_after": 0}, Config{"max_retries": 1, "retry_delay_secs": 3600}, 2, "max_attempts_exceeded"},
		{"panic", M{}, oneRetry, 2, "max_attempts_exceeded"},
	} {
		c.payload["message"] = "no luck"
		id := s.enqueue(c.task, c.payload, c.config)
		s.mentions(s.ends(id, wire.Failed, c.deliveries).ErrorMessage, "no luck")
		s.equal("reason", s.deadLetterReason(id), c.reason)
	}

	silent := s.enqueue("fail", M{"message": "", "times": 1}, oneRetry)
	s.ends(silent, wire.Failed, 2)
	for _, attempt := range s.history(silent).Attempts {
		s.equal("logs of a failed attempt", attempt.Logs, []string{"failing"})
	}

	// The message is larger than a request may be, and no cut may split a character.
	endless := s.ends(s.enqueue("fail", M{"message": "é😀!", "times": 400_000}, oneRetry), wire.Failed, 2).ErrorMessage
	s.mentions(endless, "é😀!é😀!")
	s.equal("broken characters", strings.Count(endless, "\uFFFD"), 0)
}

func awkwardTextSurvives(s *scene) {
	const text = "\"quoted\" \\ </script> %s {0} ${x} '; -- \t\r\n \u2028 é 日本語 😀"
	s.queue.Name += "/é?#%2F+😀"
	s.start(options{})
	s.openGate()

	value := M{text: text + "\x00\x1b[31m", "__proto__": M{"constructor": 1}}
	encoded, _ := json.Marshal(value)
	s.sameJSON("result", string(s.ends(s.enqueue("return", M{"value": value}), wire.Completed, 1).Result), string(encoded))
	s.mentions(s.ends(s.enqueue("fail", M{"message": text + "\x00", "times": 1}, noRetry), wire.Failed, 1).ErrorMessage, text)

	noted := s.enqueue("note", M{"lines": []string{text}, "progress": value, "gate": s.gate})
	s.ends(noted, wire.Completed, 1)
	s.equal("logs", s.history(noted).Attempts[0].Logs, []string{text, "last"})
}

func snoozeSpendsNoAttempt(s *scene) {
	s.start(options{})
	s.isPutOffForAnHour(s.enqueue("snooze", M{"secs": 3600}, noRetry))

	// The server refuses so long a delay, and would again.
	s.ends(s.enqueue("snooze", M{"secs": 100 * 24 * 3600}, oneRetry), wire.Failed, 1)
}

func (s *scene) isPutOffForAnHour(id string) {
	s.Helper()
	s.awaitRelease(id)
	s.unspent(id)
	job := s.queue.Get(s, id)
	s.equal("delay", job.ScheduledAt.Sub(job.CreatedAt).Truncate(time.Hour), time.Hour)
}

func unknownTaskIsDeadLettered(s *scene) {
	s.start(options{})
	for _, name := range []string{"novel", "constructor", "__class__"} {
		id := s.enqueue(name, M{}, oneRetry)
		s.mentions(s.ends(id, wire.Failed, 1).ErrorMessage, name)
		s.equal("reason", s.deadLetterReason(id), "handler_not_found")
	}
}

func unknownTaskIsPutOff(s *scene) {
	s.start(options{unknownTaskSecs: 3600})
	s.isPutOffForAnHour(s.enqueue("novel", M{}, noRetry))
}
