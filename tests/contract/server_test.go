package contract

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/queueflow/queueflow/shared/postgres"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

// withOwnServer calls test with the variables that describe a new server. The
// server outlives every single test, so none of them can own it or its database.
func withOwnServer(test func(environment []string) error) (err error) {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "queueflow-contract-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := harness.Build(ctx, dir)
	if err != nil {
		return err
	}

	postgresURL := os.Getenv("DATABASE_URL")
	if postgresURL == "" {
		private, err := postgres.Start(ctx, postgres.Options{Dir: dir})
		if err != nil {
			return err
		}
		defer func() { _ = private.Stop() }()
		postgresURL = private.URL()
	}
	databaseURL, drop, err := testdb.Create(ctx, postgresURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drop()) }()

	cmd := harness.Command(binary, databaseURL, "--demo")
	cmd.Dir = dir
	server, err := harness.Launch(cmd)
	if err != nil {
		return err
	}
	err = test(append(cmd.Env, urlVariable+"="+server.URL))
	err = errors.Join(err, server.Terminate(), server.Fault())

	// A 500 tells its caller nothing, so show what the server made of it.
	for line := range strings.Lines(server.Logs()) {
		if strings.Contains(line, `"level":"ERROR"`) {
			fmt.Fprint(os.Stderr, "server: ", line)
		}
	}
	return err
}
