// Package child runs jobs in child processes.
package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

// PermanentStatus is the exit status that fails a job for good: EX_DATAERR in sysexits.h.
const PermanentStatus = 65

// pipeGrace is how long output is awaited from what a command has left running.
const pipeGrace = time.Second

// Command is a program to run for each job.
type Command struct {
	path string
	args []string
	env  []string
}

// Find looks the program up, so that a mistyped name fails before any job does.
func Find(args []string) (*Command, error) {
	path, err := exec.LookPath(args[0])
	// Tokens and the server's secrets are all among these.
	isOurs := func(variable string) bool { return strings.HasPrefix(variable, "QUEUEFLOW_") }
	return &Command{path, args, slices.DeleteFunc(os.Environ(), isOurs)}, err
}

// Run runs the command for a job, and returns the job's result. Nothing that the command started
// in its process group outlives the call.
func (c *Command) Run(ctx context.Context, j *queueflow.Job) (any, error) {
	timeout := time.Duration(j.Config.TimeoutSecs) * time.Second
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w of %v", queueflow.ErrTimedOut, timeout))
	defer stop()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	payload, err := jsontext.AppendFormat(nil, j.Payload, job.Verbatim)
	if err != nil {
		return nil, err
	}
	stdout, stderr := &result{abort: abort}, &log{ctx: ctx}
	cmd := exec.CommandContext(ctx, c.path)
	cmd.Args, cmd.Env = c.args, slices.Concat(c.env, facts(j))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(payload, '\n')), stdout, stderr
	cmd.SysProcAttr, cmd.WaitDelay = processAttributes(), pipeGrace
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	err = cmd.Wait()
	_ = cmd.Cancel() // usually the group is empty by now
	stderr.endLine()

	switch {
	case errors.Is(context.Cause(ctx), errTooLarge):
		return nil, queueflow.Permanent(errTooLarge)
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return valueOf(stdout.text), nil
	case cmd.ProcessState.ExitCode() == PermanentStatus:
		return nil, queueflow.Permanent(stderr.explain(err))
	case ctx.Err() != nil:
		return nil, stderr.explain(context.Cause(ctx))
	default:
		return nil, stderr.explain(err)
	}
}

func facts(j *queueflow.Job) []string {
	extras := j.Extras()
	return []string{
		"QUEUEFLOW_JOB_ID=" + j.ID,
		"QUEUEFLOW_JOB_TASK=" + j.Task,
		"QUEUEFLOW_JOB_QUEUE=" + j.Queue,
		"QUEUEFLOW_JOB_TENANT=" + j.Tenant,
		"QUEUEFLOW_JOB_ATTEMPT=" + strconv.Itoa(j.DeliveryCount),
		"QUEUEFLOW_JOB_KEY=" + extras.Key,
		"QUEUEFLOW_JOB_WORKFLOW_ID=" + j.WorkflowID,
		"QUEUEFLOW_JOB_STEP=" + j.WorkflowStep,
		"TRACEPARENT=" + extras.Traceparent,
	}
}

// valueOf takes output as JSON if it is, and otherwise as text: work that was done is not failed
// over its wording.
func valueOf(stdout []byte) any {
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\uFEFF")))
	if len(stdout) == 0 {
		return nil
	}
	if value := jsontext.Value(stdout); utf8.Valid(value) && value.IsValid(job.Verbatim) {
		return value
	}
	return string(stdout)
}
