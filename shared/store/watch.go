package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// Watch follows one row as it changes. It holds no connection while it waits.
type Watch[T any] struct {
	watcher
	read func(context.Context) (value T, version string, err error)
}

// WatchJob follows the status of one of the tenant's jobs. The caller must Close the Watch.
func (s *Store) WatchJob(tenant string, id job.ID) *Watch[job.Job] {
	w := &Watch[job.Job]{read: func(ctx context.Context) (job.Job, string, error) {
		j, err := s.Job(ctx, tenant, id)
		return j, string(j.Status), err
	}}
	s.jobWatchers.add(id, &w.watcher)
	return w
}

// Next returns the current value on its first call, and after that waits for a change. If ctx
// ends first, changed is false. Short-lived states may be missed.
func (w *Watch[T]) Next(ctx context.Context) (value T, changed bool, err error) {
	for {
		seen := w.seen.Load()
		if seen != nil {
			select {
			case <-w.touched:
			case <-ctx.Done():
				return value, false, nil
			}
		}
		current, version, err := w.read(context.WithoutCancel(ctx))
		if err != nil {
			return value, false, err
		}
		if w.seen.Store(&version); seen == nil || *seen != version {
			return current, true, nil
		}
	}
}

// Close ends the watch.
func (w *Watch[T]) Close() { w.remove() }

type watcher struct {
	touched chan struct{}
	seen    atomic.Pointer[string]
	remove  func()
}

// watchers tells watches when to read again: at once for this process's own changes, and for
// those of other processes by one poll that serves them all.
type watchers struct {
	probe func(context.Context, []job.ID) (map[job.ID]string, error)

	count atomic.Int64
	mu    sync.Mutex
	byID  map[job.ID]map[*watcher]struct{}
	stop  func() // ends the poll and waits for it
}

func (ws *watchers) add(id job.ID, w *watcher) {
	w.touched, w.remove = make(chan struct{}, 1), func() { ws.remove(id, w) }
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.count.Add(1) == 1 {
		ctx, cancel := context.WithCancel(context.Background())
		var polling sync.WaitGroup
		polling.Go(func() { ws.poll(ctx) })
		ws.byID, ws.stop = map[job.ID]map[*watcher]struct{}{}, func() { cancel(); polling.Wait() }
	}
	if ws.byID[id] == nil {
		ws.byID[id] = map[*watcher]struct{}{}
	}
	ws.byID[id][w] = struct{}{}
}

func (ws *watchers) remove(id job.ID, w *watcher) {
	ws.mu.Lock()
	if delete(ws.byID[id], w); len(ws.byID[id]) == 0 {
		delete(ws.byID, id)
	}
	last, stop := ws.count.Add(-1) == 0, ws.stop
	ws.mu.Unlock()
	if last {
		stop()
	}
}

func (ws *watchers) touch(ids ...job.ID) {
	if ws.count.Load() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, id := range ids {
		for w := range ws.byID[id] {
			nudge(w.touched)
		}
	}
}

func (ws *watchers) poll(ctx context.Context) {
	for rest := pollInterval; ; {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
		started := time.Now()
		ws.mu.Lock()
		ids := slices.Collect(maps.Keys(ws.byID))
		ws.mu.Unlock()
		// Through an outage the watches simply go on waiting.
		if versions, err := ws.probe(ctx, ids); err == nil {
			ws.touchChanged(ids, versions)
		}
		rest = pollRest(time.Since(started))
	}
}

func (ws *watchers) touchChanged(ids []job.ID, versions map[job.ID]string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, id := range ids {
		for w := range ws.byID[id] {
			if seen := w.seen.Load(); seen != nil && *seen != versions[id] {
				nudge(w.touched)
			}
		}
	}
}

// statuses is the probe for jobs.
func (s *Store) statuses(ctx context.Context, ids []job.ID) (map[job.ID]string, error) {
	return s.versions(ctx, `SELECT id, status::text FROM queueflow.job_states WHERE id = ANY ($1)`, ids)
}

func (s *Store) versions(ctx context.Context, sql string, ids []job.ID) (map[job.ID]string, error) {
	type row struct {
		ID      job.ID
		Version string
	}
	rows, err := query(ctx, s, pgx.RowToStructByPos[row], sql, uuidsOf(ids))
	versions := make(map[job.ID]string, len(rows))
	for _, r := range rows {
		versions[r.ID] = r.Version
	}
	return versions, err
}
