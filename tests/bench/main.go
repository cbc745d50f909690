// Command bench measures QueueFlow through the Go SDK and real HTTP, with the
// server in a process of its own:
//
//	go run ./tests/bench drain --runs 3
//
// A name such as typescript/drain does the same through another language's SDK.
//
// Every run gets a fresh database. The clock stops when the store holds the
// committed result, and the rows are counted afterwards. Each workload prints
// one JSON line, for its median run.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/queueflow/queueflow/shared/postgres"
	"github.com/queueflow/queueflow/tests/harness"
)

// postgresSettings size the private server for the load. Durability stays at its defaults.
var postgresSettings = map[string]string{
	"shared_buffers":  "1GB",
	"max_wal_size":    "4GB",
	"max_connections": "200",
}

type command struct {
	Workload    string `arg:"" enum:"all,${workloads}" help:"One of: ${enum}."`
	DatabaseURL string `name:"database-url" placeholder:"URL" help:"PostgreSQL to create each run's database on, instead of a private one."`
	Jobs        int    `placeholder:"N" help:"Jobs or flows to time, instead of the workload's own number."`
	Set         string `placeholder:"JSON" default:"{}" help:"Settings to change, named as in the result."`
	Runs        int    `default:"1" help:"Runs of each workload."`
}

func main() {
	debug.SetGCPercent(400) // as a program that is tuned for throughput would
	var cmd command
	cli := kong.Parse(&cmd, kong.Vars{"workloads": strings.Join(workloadNames(), ",")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := cmd.run(ctx)
	stop()
	cli.FatalIfErrorf(err)
}

// Validate is called by kong.
func (c *command) Validate() error {
	if c.Jobs < 0 || c.Runs < 1 {
		return errors.New("--jobs and --runs must be positive")
	}
	return nil
}

func (c *command) run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "queueflow-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	r := rig{dir: dir, serverURL: c.DatabaseURL}
	if r.binary, err = harness.Build(ctx, dir); err != nil {
		return err
	}
	if r.serverURL == "" {
		var private *postgres.Server
		if private, err = postgres.Start(ctx, postgres.Options{Dir: dir, Settings: postgresSettings}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, private.Stop()) }()
		r.serverURL = private.URL()
	}

	for _, w := range allWorkloads() {
		if !w.isChosenBy(c.Workload) {
			continue
		}
		w.jobs = cmp.Or(c.Jobs, w.jobs)
		if err := json.Unmarshal([]byte(c.Set), &w.settings); err != nil {
			return fmt.Errorf("--set: %w", err)
		}
		runs := make([]measurement, c.Runs)
		for i := range runs {
			if runs[i], err = r.run(ctx, w); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
		if err := json.NewEncoder(os.Stdout).Encode(summarize(w, runs)); err != nil {
			return err
		}
	}
	return nil
}
