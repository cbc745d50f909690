package harness

import (
	"net/url"
	"os/exec"
	"slices"
	"testing"
)

// Server is a [Process] that belongs to a test. It is stopped when the test
// ends; a data race, a panic or an unclean exit fails the test, and a failed
// test shows the server's logs.
type Server struct {
	*Process
	t     testing.TB
	ended bool
}

// Start runs a server on the given database, on free loopback ports and with
// the default credentials. Flags override those defaults.
func Start(t testing.TB, databaseURL string, flags ...string) *Server {
	t.Helper()
	cmd := Command(Binary(t), databaseURL, flags...)
	cmd.Dir = t.TempDir()
	return StartCommand(t, cmd)
}

// StartCommand is [Start] for a command that the test has prepared itself.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	s := &Server{t: t}
	s.launch(cmd)
	t.Cleanup(func() {
		s.Stop()
		if t.Failed() {
			t.Logf("server logs:\n%s", s.Logs())
		}
	})
	return s
}

// Stop sends SIGTERM and waits for the exit. It does nothing to a server that
// was already stopped or killed.
func (s *Server) Stop() {
	s.t.Helper()
	if s.ended {
		return
	}
	if err := s.Terminate(); err != nil {
		s.t.Errorf("stopping the server: %v", err)
	}
	s.end()
}

// Kill sends SIGKILL and waits for the exit.
func (s *Server) Kill() {
	s.t.Helper()
	s.Process.Kill()
	s.end()
}

// Restart stops the server if it is running, and starts it again with the same
// settings and the same URL. MetricsURL may change, and the logs start afresh.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	old := s.cmd
	cmd := &exec.Cmd{Path: old.Path, Args: slices.Clone(old.Args), Env: old.Env, Dir: old.Dir, SysProcAttr: old.SysProcAttr}
	if api, err := url.Parse(s.URL); err == nil && api.Port() != "" {
		cmd.Args = append(cmd.Args, "--api-port="+api.Port())
	}
	s.launch(cmd)
}

func (s *Server) launch(cmd *exec.Cmd) {
	s.t.Helper()
	p, err := Launch(cmd)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Process, s.ended = p, false
}

func (s *Server) end() {
	s.t.Helper()
	s.ended = true
	if err := s.Fault(); err != nil {
		s.t.Error(err)
	}
}
