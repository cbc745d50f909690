package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// A revoked key works for at most accessKeyMemory, or for recheckInterval more in a wait that has begun.
const (
	accessKeyMemory = 5 * time.Second
	recheckInterval = 3 * time.Second
)

// Identity is who a token says the caller is.
type Identity = job.Access

// Identify returns the holder of a token from the settings, a JWT or a stored key. While the
// database is away a stored key gets Unavailable, since Unauthorized would make workers stop.
func (a *API) Identify(ctx context.Context, token string) (Identity, error) {
	hash := hashOf(token)
	if who, known := a.Credentials.tokens[hash]; known {
		return who, nil
	}
	recent := a.recentAccessKeys.current()
	if who, known := recent.Load(hash); known {
		return who.(Identity), nil
	}
	if who, valid := a.Credentials.verifyJWT(token); valid {
		return who, nil
	}
	who, err := a.store.AccessOf(ctx, token)
	if err != nil {
		return Identity{}, err
	}
	if who == nil {
		return Identity{}, fault.ErrUnauthorized
	}
	recent.Store(hash, *who)
	return *who, nil
}

// recentAccessKeys remembers stored keys, and forgets them all at once.
type recentAccessKeys struct {
	mu    sync.Mutex
	since time.Time
	keys  *sync.Map
}

func (r *recentAccessKeys) current() *sync.Map {
	r.mu.Lock()
	defer r.mu.Unlock()
	// By the wall clock, because the other may stand still while a function is frozen.
	if now := time.Now().Round(0); now.Sub(r.since).Abs() > accessKeyMemory {
		r.since, r.keys = now, new(sync.Map)
	}
	return r.keys
}

// admit identifies the caller, and refuses one that may not use the route.
func (a *API) admit(c *call, rt *route) (err error) {
	if rt.audience == anyone {
		return nil
	}
	token, isBearer := strings.CutPrefix(c.r.Header.Get("Authorization"), "Bearer ")
	if !isBearer {
		return fault.ErrUnauthorized
	}
	c.token = strings.TrimSpace(token)
	if c.Identity, err = a.Identify(c, c.token); err != nil {
		return err
	}
	if c.Worker != (rt.audience == workers) || c.ReadOnly && rt.method != http.MethodGet {
		return fault.ErrForbidden
	}
	return nil
}

// untilRevoked calls end if the token is revoked, or expires, before ctx ends.
func (a *API) untilRevoked(ctx context.Context, token string, end func()) {
	if _, permanent := a.Credentials.tokens[hashOf(token)]; permanent || ctx.Err() != nil {
		return
	}
	time.AfterFunc(recheckInterval, func() {
		if _, err := a.Identify(ctx, token); errors.Is(err, fault.ErrUnauthorized) {
			end()
		}
		a.untilRevoked(ctx, token, end)
	})
}
