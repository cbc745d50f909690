// Package postgres runs a private PostgreSQL server as a child process, for
// people and tests that have no database of their own.
//
// The server listens on loopback only, requires a password and keeps
// PostgreSQL's default durability. Everything it owns is in one folder:
//
//	data/         the cluster
//	password      the superuser's password
//	postgres.log  the log of the latest start
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	loopback  = "127.0.0.1"
	superuser = "postgres"

	pollInterval    = 20 * time.Millisecond
	shutdownTimeout = time.Minute
	portAttempts    = 3
)

// Options configures [Start].
type Options struct {
	// Dir holds the server's files across restarts. It is created if missing.
	Dir string
	// Settings are PostgreSQL parameters, such as "max_connections". They
	// cannot change where the server listens.
	Settings map[string]string
	// Major, such as "17", is the version that a new cluster must have. By default any supported one will do.
	Major string
	// StandbyOf is the URL of another private server. If Dir has no cluster yet,
	// it gets a copy of that server's, which follows it until it is promoted.
	StandbyOf string
}

// Server is a running PostgreSQL.
type Server struct {
	url        string
	install    installation
	postmaster *process
	stop       func() error
}

// Start creates the cluster in opts.Dir if there is none, stops a server that
// a killed owner left behind, and returns once PostgreSQL accepts connections.
// It fails with [ErrInUse] while another live process has the folder.
//
// The context bounds the start only: the server runs until [Server.Stop].
func Start(ctx context.Context, opts Options) (_ *Server, err error) {
	if opts.Dir == "" {
		return nil, errors.New("the private PostgreSQL needs a folder")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock()
		}
	}()

	c, err := openCluster(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	postmaster, port, err := c.serveOnFreePort(ctx, opts.Settings)
	if err != nil {
		c.install.release()
		return nil, err
	}
	return &Server{
		url:        connectionURL(c.password, port),
		install:    c.install,
		postmaster: postmaster,
		stop: sync.OnceValue(func() error {
			defer unlock()
			defer c.install.release()
			if err := shutDown(postmaster); err != nil {
				return fmt.Errorf("PostgreSQL ended badly (%w); see %s", err, c.logPath())
			}
			return nil
		}),
	}, nil
}

// URL is the superuser's connection string, password included. The port
// differs from one start to the next.
func (s *Server) URL() string { return s.url }

// Done is closed when PostgreSQL exits, whether or not it was asked to.
func (s *Server) Done() <-chan struct{} { return s.postmaster.done }

// Stop disconnects all clients, waits for PostgreSQL to exit and frees the
// folder. It reports an exit that was not clean, including one that came before
// the call. Later calls return the same result.
func (s *Server) Stop() error { return s.stop() }

// Crash is [Server.Stop] with no checkpoint and no goodbyes: every process
// exits where it stands, and the next start recovers from the WAL.
func (s *Server) Crash() {
	s.postmaster.signal(syscall.SIGQUIT)
	<-s.Done()
	_ = s.stop() // An unclean exit is the purpose.
}

// Program is the path of a program, such as pg_dump, of the server's own version.
func (s *Server) Program(name string) string { return s.install.program(name) }

func shutDown(postmaster *process) error {
	postmaster.signal(syscall.SIGINT) // PostgreSQL's "fast" shutdown.
	// An "immediate" shutdown loses nothing either; the next start replays the WAL.
	hurry := time.AfterFunc(shutdownTimeout, func() { postmaster.signal(syscall.SIGQUIT) })
	defer hurry.Stop()
	return postmaster.wait()
}

func connectionURL(password string, port int) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, password),
		Host:     net.JoinHostPort(loopback, strconv.Itoa(port)),
		Path:     "postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}
