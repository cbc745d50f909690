package upkeep

import (
	"context"
	"log/slog"

	"github.com/queueflow/queueflow/shared/store"
)

func janitor(st *store.Store, opts Options) []Loop {
	reclaim := func(ctx context.Context) error {
		n, err := st.ReclaimExpired(ctx, opts.Batch)
		if n > 0 {
			slog.Info("reclaimed expired leases", "jobs", n)
		}
		return err
	}
	return []Loop{
		{name: "expiry", pause: opts.Interval, pass: reclaim},
		{name: "promotion", pause: opts.Interval, pass: func(ctx context.Context) error { return st.PromoteDue(ctx, opts.Batch) }},
		{name: "counts", pause: opts.Interval, pass: st.RollUpCounts},
		{name: "start_by", pause: opts.Interval, pass: func(ctx context.Context) error { return st.CancelOverdue(ctx, opts.Batch) }},
		{name: "feeds", pause: opts.Interval, pass: func(ctx context.Context) error { return st.TendFeeds(ctx, opts.Batch) }},
		{name: "lapses", pause: 5 * opts.Interval, pass: func(ctx context.Context) error { return st.ForgetLapsed(ctx, opts.Batch) }},
		// While a snapshot is held open a vacuum frees nothing, and must not crowd out the work.
		{name: "vacuum", pause: 2 * opts.Interval, pass: st.Vacuum, restFactor: 20},
	}
}
