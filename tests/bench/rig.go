package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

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

	cmd := harness.Command(r.binary, databaseURL)
	cmd.Dir = r.dir
	server, err := harness.Launch(cmd)
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, server.Terminate(), server.Fault()) }()

	t := &trial{jobs: w.jobs, settings: w.settings, server: server, clientPID: os.Getpid(), databaseURL: databaseURL}
	if t.client, err = t.connect(harness.AcmeToken); err != nil {
		return m, err
	}
	defer t.client.Close()

	runtime.GC() // An earlier run's garbage is not this one's cost.
	if m, err = w.measure(t, ctx); err != nil {
		return m, err
	}
	m.ServerPeakMB = harness.PeakMegabytes(server.PID())
	return m, nil
}
