package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// patience bounds a start or a stop. Only a hung server should reach it.
const patience = 2 * time.Minute

var faultInLogs = regexp.MustCompile(`(?m)^WARNING: DATA RACE|^panic: |^fatal error: |"msg":"[^"]*panic|"error":"panic: `)

// Process is one run of the server.
type Process struct {
	// URL is the API's base, such as "http://127.0.0.1:8000". It is empty in mode daemon.
	URL string
	// MetricsURL is the metrics address that the server logged.
	MetricsURL string

	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
	exitErr        error // Set before exited is closed.
}

// Launch starts cmd and waits until it logs that it is ready. If it exits
// instead, the error wraps an [exec.ExitError] and quotes the logs.
func Launch(cmd *exec.Cmd) (*Process, error) { return launch(cmd, (*Process).findReadyLine) }

// Spawn starts any program, and waits for nothing.
func Spawn(cmd *exec.Cmd) (*Process, error) { return launch(cmd, func(*Process) bool { return true }) }

func launch(cmd *exec.Cmd, isReady func(*Process) bool) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()

	timeout := time.After(patience)
	for !isReady(p) {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.exited:
			return nil, fmt.Errorf("the server exited before it was ready: %w\n%s", p.exitErr, p.Logs())
		case <-timeout:
			return nil, p.abort("start")
		}
	}
	return p, nil
}

func (p *Process) findReadyLine() bool {
	for line := range strings.Lines(p.Logs()) {
		var entry struct {
			Msg        string `json:"msg"`
			APIURL     string `json:"api_url"`
			MetricsURL string `json:"metrics_url"`
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "ready" {
			p.URL, p.MetricsURL = entry.APIURL, entry.MetricsURL
			return true
		}
	}
	return false
}

// PID is the server's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Logs is what the server has written to standard error so far.
func (p *Process) Logs() string { return p.stderr.String() }

// Stdout is what the server has written to standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Terminate sends SIGTERM and then does [Process.Wait].
func (p *Process) Terminate() error {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the exit, and fails unless its status is zero.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
		return p.exitErr
	case <-time.After(patience):
		return p.abort("stop")
	}
}

// Fault reports a data race or a panic in the logs, even a recovered one.
func (p *Process) Fault() error {
	logs := p.Logs()
	if at := faultInLogs.FindStringIndex(logs); at != nil {
		return errors.New("the server raced or panicked:\n" + logs[at[0]:])
	}
	return nil
}

// abort has a hung server dump its goroutines, which show where it is stuck.
func (p *Process) abort(step string) error {
	p.Signal(syscall.SIGQUIT)
	defer time.AfterFunc(10*time.Second, p.Kill).Stop()
	<-p.exited
	return fmt.Errorf("the server did not %s within %v:\n%s", step, patience, p.Logs())
}

// Signal does nothing once the process has exited.
func (p *Process) Signal(sig syscall.Signal) { _ = p.cmd.Process.Signal(sig) }
