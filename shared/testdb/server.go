package testdb

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/queueflow/queueflow/shared/postgres"
)

// startTimeout leaves room to pull an image or download the programs.
const startTimeout = 5 * time.Minute

// settings suit many parallel tests whose data need not survive the machine.
// Without fsync, creating and dropping a database is several times faster.
var settings = map[string]string{
	"max_connections": "600",
	"fsync":           "off",
}

type server struct {
	url  string
	stop func() error
}

// Major is the version of PostgreSQL that the tests must run on, or empty if any will do.
func Major() string { return os.Getenv("TEST_POSTGRES_MAJOR") }

func startServer() (server, error) {
	major := Major()
	if url := os.Getenv("DATABASE_URL"); url != "" && major == "" {
		return server{url: url, stop: func() error { return nil }}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	if major == "" && dockerAnswers(ctx) {
		return startContainer(ctx)
	}
	return startPrivate(ctx, major)
}

func startPrivate(ctx context.Context, major string) (server, error) {
	dir, err := os.MkdirTemp("", "queueflow-testdb-")
	if err != nil {
		return server{}, err
	}
	private, err := postgres.Start(ctx, postgres.Options{Dir: dir, Major: major, Settings: settings})
	if err != nil {
		return server{}, errors.Join(err, os.RemoveAll(dir))
	}
	return server{
		url:  private.URL(),
		stop: func() error { return errors.Join(private.Stop(), os.RemoveAll(dir)) },
	}, nil
}
