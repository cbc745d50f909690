package local_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestJobsAndCredentialsOutliveTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Server){
		"stopped": (*harness.Server).Stop,
		"killed":  (*harness.Server).Kill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			server := p.start()
			client, id := p.client(), p.enqueue()

			end(server)
			server.Restart()

			if _, err := client.Jobs.Get(t.Context(), id); err != nil {
				t.Errorf("reading the job with the old credentials: %v", err)
			}
			p.wantClaimable(id)
		})
	}
}

func TestCtrlCStopsEverything(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	cmd := p.command("--demo")
	cmd.SysProcAttr.Setpgid = true
	server := harness.StartCommand(t, cmd)
	postmaster := p.postmasterPID()

	// A terminal signals the whole foreground group.
	check(t, syscall.Kill(-server.PID(), syscall.SIGINT))
	check(t, server.Wait())

	if err := syscall.Kill(postmaster, 0); !errors.Is(err, syscall.ESRCH) {
		t.Error("PostgreSQL is still running")
	}
	if _, err := os.Stat(p.pidFilePath()); !errors.Is(err, fs.ErrNotExist) {
		t.Error("PostgreSQL did not exit cleanly")
	}
	if strings.Contains(server.Logs(), `"level":"ERROR"`) {
		t.Error("the server logged an error on its way out")
	}
}

func TestExitsWhenItsPostgreSQLDies(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	server := p.start()
	id := p.enqueue()

	postmaster := p.postmasterPID()
	check(t, syscall.Kill(postmaster, syscall.SIGKILL))
	if err := server.Wait(); err == nil || !strings.Contains(server.Logs(), "PostgreSQL has stopped") {
		t.Errorf("the server ended with %v, want a failure that names PostgreSQL", err)
	}
	server.Kill() // Excuses the exit status.

	server.Restart()
	p.wantClaimable(id)
}
