package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/queueflow/queueflow/tests/harness"
)

// Environment is one emulator with its bootstrap. It takes one invocation at a time.
type Environment struct {
	emulator *harness.Process
	address  string
	tap      *tap // nil unless the function streams
	frozen   bool

	mu        sync.Mutex
	bootstrap *os.Process // nil until first found
}

// NewEnvironment starts an emulator, which execs the bootstrap at the first invocation.
func NewEnvironment(c Config) (*Environment, error) {
	address, addressErr := harness.FreeAddress()
	runtimeAPI, runtimeErr := harness.FreeAddress()
	if err := errors.Join(addressErr, runtimeErr); err != nil {
		return nil, err
	}
	e := &Environment{address: address}
	args := []string{"--log-level=error", "--runtime-interface-emulator-address=" + address, "--runtime-api-address=" + runtimeAPI}
	if c.Streams {
		e.tap = newTap(runtimeAPI)
		args = append(args, "/usr/bin/env", "AWS_LAMBDA_RUNTIME_API="+e.tap.Listener.Addr().String())
	}
	cmd := harness.Command(c.Emulator, c.DatabaseURL, append(args, c.Bootstrap)...)
	cmd.Dir = filepath.Dir(c.Bootstrap)
	cmd.Env = append(cmd.Env, "QUEUEFLOW_DEMO=true", fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", c.TimeoutSecs))

	var err error
	if e.emulator, err = harness.LaunchListener(cmd, address); err != nil {
		e.tap.close()
		return nil, err
	}
	return e, nil
}

// Invoke thaws the bootstrap if it is frozen, and returns its reply to an event.
func (e *Environment) Invoke(event []byte) ([]byte, error) {
	if e.frozen {
		if err := e.signal(syscall.SIGCONT); err != nil {
			return nil, fmt.Errorf("thawing: %w", err)
		}
		e.frozen = false
	}
	resp, err := http.Post("http://"+e.address+"/2015-03-31/functions/function/invocations", "application/json", bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK || isFailure(reply) {
		return nil, fmt.Errorf("the invocation failed with status %d: %.500s", resp.StatusCode, reply)
	}
	return reply, nil
}

// Freeze stops the bootstrap until its next invocation.
func (e *Environment) Freeze() error {
	e.frozen = true
	return e.signal(syscall.SIGSTOP)
}

// isFailure recognises the failures that the emulator reports with status 200.
func isFailure(reply []byte) bool {
	var failure struct{ ErrorType string }
	return bytes.HasPrefix(reply, []byte("Task timed out")) || json.Unmarshal(reply, &failure) == nil && failure.ErrorType != ""
}

// signal does nothing to a bootstrap that has not started.
func (e *Environment) signal(sig syscall.Signal) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.bootstrap == nil {
		children, err := (&process.Process{Pid: int32(e.emulator.PID())}).Children()
		if err != nil || len(children) == 0 {
			return err
		}
		if e.bootstrap, err = os.FindProcess(int(children[0].Pid)); err != nil {
			return err
		}
	}
	return e.bootstrap.Signal(sig)
}

// PID is the process id of a bootstrap that has been frozen.
func (e *Environment) PID() int { return e.bootstrap.Pid }

// Close ends both processes, even in mid-invocation, and reports any panic in their logs.
func (e *Environment) Close() error {
	_ = e.signal(syscall.SIGKILL) // It may have exited already.
	e.emulator.Kill()
	e.tap.close()
	return e.emulator.Fault()
}
