package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/queueflow/queueflow/tests/wire"
)

func notesArriveDuringTheRun(s *scene) {
	lines := make([]string, 1500)
	for i := range lines {
		lines[i] = fmt.Sprint("line ", i)
	}
	id := s.enqueue("note", M{"lines": lines, "progress": M{"percent": 50}, "gate": s.gate})
	s.start(options{})

	s.eventually("the progress arrives", func() bool { return s.history(id).Progress != "" })
	s.sameJSON("progress", string(s.history(id).Progress), `{"percent": 50}`)
	s.openGate()
	s.ends(id, wire.Completed, 1)
	history := s.history(id)
	s.sameJSON("last progress", string(history.Progress), `"done"`)
	s.equal("newest lines", history.Attempts[0].Logs, slices.Concat(lines[len(lines)-999:], []string{"last"}))
	if calls := s.proxy.calls.Load(); calls > int64(len(lines)/4) {
		s.Errorf("%d lines took %d exchanges", len(lines), calls)
	}

	long := s.enqueue("note", M{"lines": []string{strings.Repeat("😀", 5000)}, "progress": 1, "gate": s.gate})
	s.ends(long, wire.Completed, 1)
	s.mentions(s.history(long).Attempts[0].Logs[0], strings.Repeat("😀", 250))
}

func followUpsComeOnlyWithTheCompletion(s *scene) {
	later := wire.NewQueue(s.queue.Tenant, s.queue.Worker)
	once := first()
	s.proxy.follow(func(c *call) {
		if c.carries("complete") && once() {
			c.fetch()
			c.hangUp()
		}
		c.forward()
	})
	s.start(options{})

	s.ends(s.enqueue("follow", M{"queue": later.Name, "payloads": []M{{"n": 0}}, "fail": true}, noRetry), wire.Failed, 1)
	s.ends(s.enqueue("follow", M{"queue": later.Name, "payloads": []M{{"n": 1}, {"n": 2}}}), wire.Completed, 1)
	s.ends(s.enqueue("follow", M{"queue": "no spaces allowed", "payloads": []M{{"n": 3}}}, noRetry), wire.Failed, 1)
	s.stop()

	created := later.Take(s, 10)
	s.equal("follow-ups", len(created), 2)
	for i, lease := range created {
		s.equal("task", lease.Job.TaskName, "next")
		s.sameJSON("payload", string(lease.Job.Payload), fmt.Sprintf(`{"n": %d}`, i+1))
	}
}
