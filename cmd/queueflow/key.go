package main

import (
	"context"
	"strconv"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

type keys struct {
	database `group:"Database"`

	Create keyCreate `cmd:"" help:"Create a key, and print its token this once."`
	List   keyList   `cmd:"" help:"List the keys, without their tokens."`
	Revoke keyRevoke `cmd:"" help:"Revoke a key. Every server refuses it within 10 seconds."`
}

// useMigrated is use for the commands that need the schema.
func (k *keys) useMigrated(ctx context.Context, call func(*store.Store) error) error {
	return k.use(ctx, func(st *store.Store) error {
		if err := st.CheckSchema(ctx); err != nil {
			return err
		}
		return call(st)
	})
}

type keyCreate struct {
	Tenant   string   `placeholder:"NAME" help:"Make a key for this tenant, which need not exist yet."`
	ReadOnly bool     `help:"The tenant's key may only read."`
	Worker   bool     `help:"Make a key for workers, who get every tenant's jobs."`
	Queue    []string `placeholder:"NAME" sep:"none" help:"Confine the worker's key to this queue. Repeat it for more."`
	Label    string   `placeholder:"TEXT" help:"A reminder of who holds it."`
}

func (c *keyCreate) Run(ctx context.Context, k *keys, out *output.Printer) error {
	if c.Tenant == "" && !c.Worker {
		return usagef("give --tenant or --worker (see --help)")
	}
	return k.useMigrated(ctx, func(st *store.Store) error {
		key, token, err := st.CreateAccessKey(ctx, c.Label, job.Access{Tenant: c.Tenant, ReadOnly: c.ReadOnly, Worker: c.Worker, Queues: c.Queue})
		if err == nil {
			err = out.Plain(token, struct {
				store.AccessKey
				Token string `json:"token"`
			}{key, token})
		}
		return out.Tell(err, "That is key %d. Only its hash is stored, so it cannot be shown again.", key.ID)
	})
}

type keyList struct{}

func (*keyList) Run(ctx context.Context, k *keys, out *output.Printer) error {
	listing := output.Listing{Name: "keys", Columns: []string{"id", "label", "tenant", "read_only", "worker", "queues", "created_at", "revoked_at"}}
	return k.useMigrated(ctx, func(st *store.Store) error {
		all, err := st.AccessKeys(ctx)
		return output.Slice(out, listing, all, err)
	})
}

type keyRevoke struct {
	ID string `arg:"" help:"The key's number, from \"key list\"."`
}

func (c *keyRevoke) Run(ctx context.Context, k *keys, out *output.Printer) error {
	id, err := strconv.ParseInt(c.ID, 10, 64)
	if err != nil { // the argument may be the token itself, so it is not quoted
		return usagef(`a key is revoked by its number, which "queueflow key list" shows`)
	}
	return k.useMigrated(ctx, func(st *store.Store) error { return out.Record(st.RevokeAccessKey(ctx, id)) })
}
