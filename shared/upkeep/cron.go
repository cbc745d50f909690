package upkeep

import (
	"context"
	"time"

	"github.com/queueflow/queueflow/shared/store"
)

// cronProbe is how often a daemon asks when the next schedule is due.
const cronProbe = 250 * time.Millisecond

// cron sleeps out the last stretch before a firing, so that it is on time and not up to a probe late.
func cron(st *store.Store) Loop {
	return Loop{name: "cron", pause: cronProbe, pass: func(ctx context.Context) error {
		wait, exists, err := st.UntilNextFiring(ctx)
		if !exists || wait > cronProbe {
			return err
		}
		time.Sleep(wait)
		return st.FireDue(ctx)
	}}
}
