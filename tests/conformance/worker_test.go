package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// options are the worker's. Left out, they give one handler and no deadline that a case could reach.
type options struct {
	concurrency, prefetch                 int
	leaseSecs, drainSecs, unknownTaskSecs int
	token                                 string
}

// start runs the program behind the scene's proxy, until the case ends.
func (s *scene) start(o options) {
	s.Helper()
	cmd := harness.BareCommand(s.program.command[0], s.program.command[1:]...)
	cmd.Env = slices.Concat(cmd.Env, s.program.variables, []string{
		"QUEUEFLOW_SERVER_URL=" + s.proxy.url,
		"QUEUEFLOW_WORKER_TOKEN=" + cmp.Or(o.token, harness.WorkerToken),
		"WORKER_QUEUE=" + s.queue.Name,
		fmt.Sprint("WORKER_CONCURRENCY=", cmp.Or(o.concurrency, 1)),
		fmt.Sprint("WORKER_PREFETCH=", o.prefetch),
		fmt.Sprint("WORKER_LEASE_SECS=", cmp.Or(o.leaseSecs, longTerm)),
		fmt.Sprint("WORKER_DRAIN_SECS=", cmp.Or(o.drainSecs, longTerm)),
		fmt.Sprint("WORKER_UNKNOWN_TASK_SECS=", o.unknownTaskSecs),
	})
	worker, err := harness.Spawn(cmd)
	if err != nil {
		s.Fatal(err)
	}
	s.worker = worker
	s.Cleanup(func() {
		worker.Kill()
		if s.Failed() {
			s.Logf("the worker printed:\n%s\nand logged:\n%.20000s", worker.Stdout(), worker.Logs())
		}
	})
}

// printed returns the rest of each line that begins with the words.
func (s *scene) printed(words ...string) (rests []string) {
	for line := range strings.Lines(s.worker.Stdout()) {
		if rest, ok := strings.CutPrefix(line, strings.Join(words, " ")); ok && strings.HasSuffix(rest, "\n") {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

func (s *scene) awaitStart(ids ...string) {
	s.Helper()
	for _, id := range ids {
		s.eventually("the handler has started", func() bool { return s.printed("started", id) != nil })
	}
}

func (s *scene) awaitInterruption(id, why string) {
	s.Helper()
	s.eventually("the handler is interrupted", func() bool { return s.printed("interrupted", id) != nil })
	s.equal("why the handler was interrupted", s.printed("interrupted", id), []string{why})
}

func (s *scene) beginStop() { s.worker.Signal(syscall.SIGTERM) }

// stop drains the worker, which must exit cleanly.
func (s *scene) stop() {
	s.Helper()
	s.beginStop()
	s.exitsCleanly()
}

func (s *scene) exitsCleanly() {
	s.Helper()
	if err := s.awaitExit(); err != nil {
		s.Fatalf("the worker ended with %v", err)
	}
}

// exitsSaying checks that the worker gives up, and tells why.
func (s *scene) exitsSaying(phrase string) {
	s.Helper()
	if err := s.awaitExit(); err == nil {
		s.Error("the worker exited with status 0")
	}
	s.mentions(s.worker.Logs(), phrase)
}

func (s *scene) awaitExit() error {
	s.Helper()
	wire.Eventually(s, "the worker has exited", s.worker.Exited)
	return s.worker.Wait()
}
