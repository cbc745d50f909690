package main

import (
	"context"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	"github.com/queueflow/queueflow/shared/postgres"
	"github.com/queueflow/queueflow/shared/store"
)

// database is the flags of the commands that go to PostgreSQL and not through a server.
type database struct {
	DatabaseURL string `env:"DATABASE_URL,QUEUEFLOW_DATABASE_URL" placeholder:"URL" help:"Default: the local server's private PostgreSQL."`
	localServer
}

// use opens the store for the length of a call.
func (d *database) use(ctx context.Context, call func(*store.Store) error) (err error) {
	url := d.DatabaseURL
	if url == "" {
		dir := d.find("postgres")
		if dir == "" {
			return usagef(`no database: pass --database-url, set DATABASE_URL, or run this in the folder of a "queueflow serve"`)
		}
		if url, err = postgres.RunningURL(dir); err != nil {
			return failf(exitUnavailable, `%w; start it with "queueflow serve"`, err)
		}
	}
	st, err := store.Open(ctx, store.Options{URL: url, MaxConns: 1})
	if err != nil {
		return usagef("%w", err)
	}
	defer st.Close()
	return call(st)
}

type migrate struct{ database }

func (c *migrate) Run(ctx context.Context, out *output.Printer) error {
	return c.use(ctx, func(st *store.Store) error { return out.Tell(st.Migrate(ctx), "The schema is up to date.") })
}
