package upkeep

import (
	"context"
	"log/slog"

	"github.com/queueflow/queueflow/shared/store"
)

func retention(st *store.Store, opts Options) Loop {
	return Loop{name: "retention", pause: opts.RetentionInterval, pass: func(ctx context.Context) error {
		n, err := st.Purge(ctx, opts.Retention, opts.Batch)
		if n > 0 {
			slog.Debug("deleted finished jobs", "jobs", n)
		}
		return err
	}}
}
