package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/store"
)

// The outcomes of a check. Only a failure changes the exit status.
const (
	passed  = "ok"
	warning = "warning"
	failed  = "failed"
)

type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

type doctor struct{ database }

func (c *doctor) Run(ctx context.Context, out *output.Printer) error {
	return c.use(ctx, func(st *store.Store) error {
		findings := examine(ctx, st)
		err := output.Slice(out, output.Listing{Name: "checks", Columns: []string{"check", "status", "detail"}}, findings, nil)
		if i := slices.IndexFunc(findings, func(f finding) bool { return f.Status == failed }); err == nil && i >= 0 {
			return failf(exitEndedBadly, "the %s check failed", findings[i].Check)
		}
		return err
	})
}

// examine stops at a failure that leaves nothing more to see.
func examine(ctx context.Context, st *store.Store) []finding {
	if err := st.Ping(ctx); err != nil {
		return []finding{{"database", failed, fault.Cause(err).Error()}}
	}
	reachable := finding{"database", passed, "it answers"}
	if err := st.CheckSchema(ctx); err != nil {
		return []finding{reachable, {"schema", failed, fault.Cause(err).Error()}}
	}
	c, err := st.Checkup(ctx)
	if err != nil {
		return []finding{{"database", failed, fault.Cause(err).Error()}}
	}
	reachable.Detail = "PostgreSQL " + c.ServerVersion
	return []finding{
		reachable, {"schema", passed, "up to date"},
		checkDurability(&c), checkConnections(&c), checkDaemon(&c), checkVacuum(&c),
	}
}

func checkDurability(c *store.Checkup) finding {
	if len(c.Unsafe) > 0 {
		return finding{"durability", warning, "a crash can lose jobs that were accepted: turn on " + strings.Join(c.Unsafe, " and ")}
	}
	return finding{"durability", passed, "commits reach the disk"}
}

func checkConnections(c *store.Checkup) finding {
	usage := fmt.Sprintf("%d of %d in use", c.Connections, c.MaxConnections)
	if c.Connections*10 >= c.MaxConnections*9 {
		return finding{"connections", warning, usage + ": lower --max-db-connections, or raise max_connections"}
	}
	return finding{"connections", passed, usage}
}

func checkDaemon(c *store.Checkup) finding {
	const effect = `, so schedules, workflows and expired leases wait: run "queueflow serve" in mode all or daemon`
	switch {
	case c.DaemonRunning():
		return finding{"daemon", passed, "running"}
	case c.DaemonSeenAt == nil:
		return finding{"daemon", failed, "none has ever run" + effect}
	default:
		return finding{"daemon", failed, "none for " + age(c, *c.DaemonSeenAt) + effect}
	}
}

func checkVacuum(c *store.Checkup) finding {
	if long := c.LongHolder(); long != nil {
		return finding{"vacuum", warning, "held back by " + describeHolder(c, long) + ": dead rows pile up until it ends"}
	}
	if len(c.Holders) > 0 {
		return finding{"vacuum", passed, "furthest behind is " + describeHolder(c, &c.Holders[0])}
	}
	return finding{"vacuum", passed, "nothing holds it back"}
}

func describeHolder(c *store.Checkup, h *store.Holder) string {
	text := fmt.Sprintf("a %s (%s), %d transactions back", h.Kind, h.Name, h.Transactions)
	if h.Since != nil {
		text += " and " + age(c, *h.Since) + " old"
	}
	return text
}

func age(c *store.Checkup, since time.Time) string {
	return c.At.Sub(since).Round(time.Second).String()
}
