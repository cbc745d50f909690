package main

import (
	"context"
	"strings"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/config"
)

type stats struct{ connection }

func (*stats) Run(r *remote) error { return r.Record(r.Stats(r)) }

type whoami struct{ connection }

func (*whoami) Run(r *remote) error { return r.Record(r.WhoAmI(r)) }

type tasks struct{ connection }

func (*tasks) Run(r *remote) error {
	names, err := r.Tasks(r)
	if r.Tables() && len(names) > 0 {
		return r.Tell(err, "%s", strings.Join(names, "\n"))
	}
	return r.Record(map[string][]string{"tasks": names}, err)
}

type health struct{ endpoint }

func (c *health) Run(ctx context.Context, out *output.Printer) error {
	address, _, err := c.resolve("", func(config.Credentials) string { return "" })
	if err != nil {
		return err
	}
	// The route needs no token, and a blank one keeps the SDK from sending the environment's.
	client, err := queueflow.New(queueflow.Options{URL: address, Token: " "})
	if err != nil {
		return err
	}
	return out.Record(client.Health(ctx))
}
