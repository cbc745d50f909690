package queueflow

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strconv"
	"time"
)

// Event is one change of a job's status.
type Event struct {
	ID     int64     `json:"id"` // rises along a queue's feed
	JobID  string    `json:"job_id"`
	Task   string    `json:"task_name"`
	Status Status    `json:"status"`
	At     time.Time `json:"at"`
}

// Where [Queues.Events] starts, if not after an event's ID.
const (
	FromOldest int64 = 0  // all that the server has kept
	FromNow    int64 = -1 // when the iteration connects
)

// Events yields every change of status on a queue, in order, starting after the
// event with the given ID. Once connected it outlasts any outage, and resumes
// with nothing missed or repeated.
//
// Only an error ends the sequence. It is [ErrConflict] if [QueueSettings.Events]
// is off, or if the events to resume with are no longer kept.
func (q *Queues) Events(ctx context.Context, queue string, after int64) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		stream := eventStream[Event]{api: q.api, path: resource("/queues", queue) + "/events"}
		defer stream.close()
		if after != FromNow {
			stream.lastID = strconv.FormatInt(after, 10)
		}
		for {
			event, err := retry(ctx, q.api, true, func() (*Event, error) { return stream.next(ctx) })
			if errors.Is(err, ErrUnavailable) && stream.hasConnected {
				if err = sleep(ctx, retryPause(q.api.retries, err, maxClientPause)); err == nil {
					continue
				}
			}
			if err != nil {
				yield(nil, cmp.Or(ctx.Err(), err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}
