package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Period is what happened on a queue in one stretch of time.
type Period struct {
	Completed, Failed, Retried int64
	Waiting                    int64 // at its end
}

// Window is Periods stretches of time in a row, each a whole number of minutes long.
type Window struct {
	Start   time.Time
	Step    time.Duration
	Periods int
}

// The backlog and its changes are read in one statement, so that they agree.
const trendsSQL = `
SELECT c.queue, c.ready, m.*
FROM queueflow.counts c LEFT JOIN LATERAL (
	SELECT least(floor(date_part('epoch', minute - $3) / $4)::integer, $5 - 1),
	       sum(completed)::bigint, sum(failed)::bigint, sum(retried)::bigint, sum(growth)::bigint
	FROM queueflow.minutes WHERE tenant = c.tenant AND queue = c.queue AND minute >= $3 GROUP BY 1) m ON true
WHERE c.tenant = $1 AND c.queue <> '' AND ($2::text IS NULL OR c.queue = $2)`

// Trends returns, by queue, the periods of a window that reaches the present. A nil queue is all of the tenant's.
func (s *Store) Trends(ctx context.Context, tenant string, queue *string, w Window) (map[string][]Period, error) {
	type row struct {
		Queue                              string
		Waiting                            int64
		Period                             *int
		Completed, Failed, Retried, Growth *int64
	}
	rows, err := query(ctx, s, pgx.RowToStructByPos[row], trendsSQL, tenant, queue, w.Start, w.Step.Seconds(), w.Periods)
	trends := map[string][]Period{}
	for _, r := range rows {
		periods, known := trends[r.Queue]
		if !known {
			periods = make([]Period, w.Periods)
			for i := range periods {
				periods[i].Waiting = r.Waiting
			}
			trends[r.Queue] = periods
		}
		if r.Period == nil {
			continue
		}
		p := &periods[*r.Period]
		p.Completed, p.Failed, p.Retried = *r.Completed, *r.Failed, *r.Retried
		for earlier := range *r.Period {
			periods[earlier].Waiting -= *r.Growth
		}
	}
	return trends, err
}
