package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

const runLimit = 15 * time.Minute

// rig is what all runs share.
type rig struct {
	dir       string
	binary    string
	serverURL string // PostgreSQL's
}

// run measures a workload once, on a new database and a new server.
func (r rig) run(ctx context.Context, w workload) (m measurement, err error) {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()

	databaseURL, drop, err := testdb.Create(ctx, r.serverURL)
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, drop()) }()

	t := &trial{rig: r, jobs: w.jobs, settings: w.settings, clientPID: os.Getpid(), databaseURL: databaseURL}
	if t.db, err = pgx.Connect(ctx, databaseURL); err != nil {
		return m, err
	}
	defer t.db.Close(ctx)
	defer func() { err = errors.Join(err, t.stopServer()) }()
	if err := t.serve(); err != nil {
		return m, err
	}

	runtime.GC() // An earlier run's garbage is not this one's cost.
	if m, err = w.measure(t, ctx); err != nil {
		return m, err
	}
	m.ServerPeakMB = harness.PeakMegabytes(t.server.PID())
	return m, nil
}

// serve starts the trial's server, in place of any that is running.
func (t *trial) serve(flags ...string) (err error) {
	if err := t.stopServer(); err != nil {
		return err
	}
	cmd := harness.Command(t.rig.binary, t.databaseURL, flags...)
	cmd.Dir = t.rig.dir
	if t.server, err = harness.Launch(cmd); err != nil {
		return err
	}
	t.client, err = t.connect(harness.AcmeToken)
	return err
}

func (t *trial) stopServer() error {
	for _, client := range t.clients {
		client.Close()
	}
	server := t.server
	if t.server, t.clients = nil, nil; server == nil {
		return nil
	}
	return errors.Join(server.Terminate(), server.Fault())
}
