package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

var errPortTaken = errors.New("the port chosen for PostgreSQL was taken")

// serveOnFreePort tries again if another process takes the port between our
// choosing it and PostgreSQL's binding it.
func (c *cluster) serveOnFreePort(ctx context.Context, settings map[string]string) (*process, int, error) {
	for attempt := 1; ; attempt++ {
		port, err := freePort()
		if err != nil {
			return nil, 0, err
		}
		postmaster, err := c.serve(ctx, port, settings)
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return postmaster, port, err
		}
	}
}

func (c *cluster) serve(ctx context.Context, port int, settings map[string]string) (*process, error) {
	data, err := claimData(ctx, c.dataPath())
	if err != nil {
		return nil, err
	}
	defer data.Close() // PostgreSQL inherits it, and the lock with it.
	log, err := os.OpenFile(c.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	var args []string
	for name, value := range settings {
		args = append(args, "-c", name+"="+value)
	}
	// The last value of a setting wins.
	args = append(args, "-h", loopback, "-p", strconv.Itoa(port), "-c", "unix_socket_directories=")
	cmd := c.account.commandIn(data, c.install.program("postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	postmaster, err := spawn(cmd)
	if err != nil {
		return nil, err
	}
	if err := c.awaitReady(ctx, postmaster); err != nil {
		return nil, err
	}
	return postmaster, nil
}

// awaitReady watches the pid file, as pg_ctl does. On error the postmaster has exited.
func (c *cluster) awaitReady(ctx context.Context, postmaster *process) error {
	for {
		if f := readPIDFile(c.dataPath()); f.pid == postmaster.pid() && f.status == "ready" {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-postmaster.done:
			return c.startFailure()
		case <-ctx.Done():
			_ = shutDown(postmaster) // A start cut short does not exit cleanly.
			return context.Cause(ctx)
		}
	}
}

func (c *cluster) startFailure() error {
	log, err := os.ReadFile(c.logPath())
	switch {
	case err != nil:
		return fmt.Errorf("PostgreSQL did not start, and its log is unreadable: %w", err)
	case strings.Contains(string(log), "could not bind"):
		return errPortTaken
	default:
		return fmt.Errorf("PostgreSQL did not start in %s:\n%s", c.dir, strings.TrimSpace(string(log)))
	}
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
