package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// runTaskAsScript lets each test job bring its own behaviour.
const runTaskAsScript = `eval "$QUEUEFLOW_JOB_TASK"`

func TestWhatACommandDoesBecomesTheJobsOutcome(t *testing.T) {
	f := setup(t)
	f.work(runTaskAsScript, "-c", "4")
	const payload = `{"text":"$(touch owned); 'é'"}`
	for script, want := range map[string]string{
		`read -r line; echo "$line"`:      "completed 1 " + payload,
		`true`:                            "completed 1 {}",
		`echo 42`:                         `completed 1 {"value":42}`,
		`printf 'plain\ntext\n'`:          `completed 1 {"value":"plain\ntext"}`,
		`echo oops >&2; exit 3`:           "failed 2 exit status 3: oops",
		`echo bad >&2; exit 65`:           "failed 1 exit status 65: bad",
		`kill -9 $$`:                      "failed 2 signal: killed",
		`yes`:                             "failed 1 the command wrote over 1 MiB to standard output, which is the limit of a result",
		`test $QUEUEFLOW_JOB_ATTEMPT = 2`: "completed 2 {}",
	} {
		job := f.await(f.enqueue(queueflow.JobSpec{
			Task: script, Payload: map[string]string{"text": "$(touch owned); 'é'"}, MaxRetries: new(1), RetryDelay: new(time.Duration(0)),
		}))
		require.Equal(t, want, fmt.Sprint(job.Status, " ", job.DeliveryCount, " ", string(job.Result), job.Error), script)
	}
	require.NoFileExists(t, filepath.Join(f.dir, "owned"))
	f.fails(2, "no-such-program", "work", "default", "--", "no-such-program")
	f.fails(3, "unauthorized", "work", "default", "--worker-token", "wrong", "--", "true")
}

func TestAFloodOfStandardErrorIsCutToItsEnd(t *testing.T) {
	f := setup(t)
	f.work(`head -c 3000000 /dev/zero | tr '\0' x >&2; seq 5000 >&2; printf last >&2; exit 65`)
	job := f.await(f.enqueue(queueflow.JobSpec{Task: "t"}))
	require.Less(t, len(job.Error), 3000)
	require.True(t, strings.HasSuffix(job.Error, "5000\nlast"), job.Error)
	logs := read[queueflow.History](f.shell, "job", "attempts", job.ID).Attempts[0].Logs
	require.Equal(t, []string{"5000", "last"}, logs[len(logs)-2:])
}

func TestTheCommandKnowsItsJobAndNoToken(t *testing.T) {
	f := setup(t)
	f.shell = f.with("QUEUEFLOW_TOKEN="+f.credentials.Token, "QUEUEFLOW_WORKER_TOKEN="+f.credentials.WorkerToken, "QUEUEFLOW_JWT_SECRET=hush", "MINE=kept")
	f.work(`env`)
	job := f.await(f.enqueue(queueflow.JobSpec{Task: "look", Key: "k"}))
	for _, variable := range []string{"MINE=kept", "_JOB_ID=" + job.ID, "_JOB_TASK=look", "_JOB_QUEUE=default", "_JOB_TENANT=default", "_JOB_KEY=k"} {
		require.Contains(t, string(job.Result), variable)
	}
	for _, secret := range []string{f.credentials.Token, f.credentials.WorkerToken, "hush"} {
		require.NotContains(t, string(job.Result), secret)
	}
}

// leaveGrandchild starts a process that would outlive its shell, and notes its id.
const leaveGrandchild = `sleep 300 & echo $! > "$QUEUEFLOW_JOB_ID"; `

// notedProcess waits for a job's command to note a process id.
func (f *fixture) notedProcess(job string) (pid int) {
	f.eventually("the command has started", func() bool {
		noted, _ := os.ReadFile(filepath.Join(f.dir, job))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(noted)))
		return pid > 0
	})
	return pid
}

func (f *fixture) awaitDeath(pid int) {
	f.eventually("the process has gone", func() bool {
		status, err := (&process.Process{Pid: int32(pid)}).Status()
		return err != nil || slices.Contains(status, process.Zombie)
	})
}

func TestNothingOutlivesItsJob(t *testing.T) {
	f := setup(t)
	f.work(runTaskAsScript, "-c", "4", "--lease-secs", "6")
	const stubborn = `trap '' TERM; ` + leaveGrandchild + "wait"
	cancelled := f.enqueue(queueflow.JobSpec{Task: stubborn})
	slow := f.enqueue(queueflow.JobSpec{Task: stubborn, Timeout: 3 * time.Second, MaxRetries: new(0)})
	careless := f.enqueue(queueflow.JobSpec{Task: leaveGrandchild + "echo 1"})

	f.notedProcess(cancelled)
	f.ok("job", "cancel", cancelled)
	require.Contains(t, f.await(slow).Error, "exceeded its timeout of 3s")
	require.JSONEq(t, `{"value": 1}`, string(f.await(careless).Result))
	for _, id := range []string{cancelled, slow, careless} {
		f.awaitDeath(f.notedProcess(id))
	}
}

func TestALostLeaseKillsTheCommand(t *testing.T) {
	f := setup(t, "--janitor-interval-secs", "0.1")
	worker := f.work(leaveGrandchild+"wait", "--lease-secs", "2")
	id := f.enqueue(queueflow.JobSpec{Task: "t", MaxRetries: new(0)})
	pid := f.notedProcess(id)
	worker.Signal(syscall.SIGSTOP)
	require.Equal(t, queueflow.StatusFailed, f.await(id).Status)
	worker.Signal(syscall.SIGCONT)
	f.awaitDeath(pid)
}

func TestStoppingLetsCommandsFinishOrHandsTheirJobsBack(t *testing.T) {
	f := setup(t)
	worker := f.work(leaveGrandchild+"wait", "--drain-secs", "1")
	id := f.enqueue(queueflow.JobSpec{Task: "t", MaxRetries: new(0)})
	pid := f.notedProcess(id)
	require.NoError(t, worker.Terminate())
	f.awaitDeath(pid)

	require.NoError(t, os.Remove(filepath.Join(f.dir, id)))
	worker = f.work(`echo $$ > "$QUEUEFLOW_JOB_ID"; until test -e go; do sleep 0.1; done`)
	f.notedProcess(id)
	worker.Signal(syscall.SIGTERM)
	f.write("go", "")
	require.NoError(t, worker.Wait())
	job := f.await(id)
	require.Equal(t, []any{queueflow.StatusCompleted, 1}, []any{job.Status, job.DeliveryCount})
}
