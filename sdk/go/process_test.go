package queueflow_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// doomedVariable turns the test binary into [doomedWorker].
const doomedVariable = "QUEUEFLOW_TEST_DOOMED_WORKER"

// doomedWorker is a worker process that is killed in the middle of its first job.
func doomedWorker() error {
	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		return err
	}
	worker := client.NewWorker(queue, queueflow.WorkerOptions{LeaseTerm: time.Second})
	queueflow.Handle(worker, "work", func(ctx context.Context, _ *queueflow.Job, _ struct{}) (any, error) {
		self, err := os.FindProcess(os.Getpid())
		if err == nil {
			err = self.Kill()
		}
		<-ctx.Done()
		return nil, err
	})
	return worker.Run(context.Background())
}

// workerCommand prepares a program that finds the fixture's server in its environment.
func (f *fixture) workerCommand(path string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.ctx, path)
	cmd.Env = append(env, "QUEUEFLOW_SERVER_URL="+f.server.URL, "QUEUEFLOW_WORKER_TOKEN="+harness.WorkerToken)
	cmd.Stderr = f.t.Output()
	return cmd
}

func (f *fixture) loseAWorker() {
	f.t.Helper()
	self, err := os.Executable()
	f.ok(err)
	err = f.workerCommand(self, doomedVariable+"=1").Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Exited() || f.ctx.Err() != nil {
		f.t.Fatalf("the worker was not killed by its job: %v", err)
	}
}

func TestJobOfAKilledWorkerIsRedelivered(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Duration(0))})
	f.loseAWorker()

	f.work(f.Client, queueflow.WorkerOptions{}, succeed)
	f.await(id, queueflow.StatusCompleted, 2)
	wantEqual(t, "attempts", f.outcomes(id), []queueflow.Outcome{queueflow.OutcomeExpired, queueflow.OutcomeCompleted})
}

func TestPoisonJobIsDeadLettered(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", MaxRetries: new(1), RetryDelay: new(time.Duration(0))})
	f.loseAWorker()
	f.loseAWorker()

	f.await(id, queueflow.StatusFailed, 2)
	wantEqual(t, "reason", f.deadLetters()[0].Reason, queueflow.ReasonMaxAttempts)
}

func TestExampleWorker(t *testing.T) {
	f := setup(t)
	binary := filepath.Join(t.TempDir(), "worker")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./examples/worker").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	worker := f.workerCommand(binary)
	f.ok(worker.Start())
	t.Cleanup(func() { _ = worker.Wait() })

	greet := f.enqueue(queueflow.JobSpec{Task: "greet", Payload: map[string]string{"name": "world"}})
	wantEqual(t, "greeting", string(f.await(greet, queueflow.StatusCompleted, 1).Result), `{"greeting":"Hello, world!"}`)

	flaky := f.enqueue(queueflow.JobSpec{Task: "flaky", RetryDelay: new(time.Duration(0))})
	f.await(flaky, queueflow.StatusCompleted, 2)

	charge := f.enqueue(queueflow.JobSpec{Task: "charge", Payload: map[string]int{"cents": -5}})
	wantMention(t, f.await(charge, queueflow.StatusFailed, 1).Error, "cannot charge -5 cents")
	letter := f.deadLetters()[0]
	wantEqual(t, "reason", letter.Reason, queueflow.ReasonNonRetryable)
	replay, err := f.DeadLetters.Replay(f.ctx, letter.ID)
	f.ok(err)
	wantMention(t, string(f.await(replay, queueflow.StatusFailed, 1).Metadata), charge)

	f.ok(worker.Process.Signal(syscall.SIGTERM))
	f.ok(worker.Wait())
}
