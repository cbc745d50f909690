package upkeep

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/queueflow/queueflow/shared/store"
)

// Presence is the loop by which handlers show that they are up. Leases are reclaimed only while
// workers have someone to heartbeat to.
func Presence(st *store.Store) Loop {
	return Loop{name: "presence", pause: store.PresenceInterval, pass: st.MarkPresent}
}

// pulse shows that a daemon is running.
func pulse(st *store.Store) Loop {
	return Loop{name: "pulse", pause: store.DaemonInterval, pass: st.MarkDaemon}
}

// vouching marks the presence of handlers that run on Lambda, for as long as any lease depends on
// it. With the API's URL it asks them first; without, they count as up whenever the database is.
func vouching(st *store.Store, serverURL string) Loop {
	return Loop{name: "vouching", pause: store.PresenceInterval, pass: func(ctx context.Context) error {
		needed, err := st.ServerlessHasLeases(ctx)
		if needed && err == nil && serverURL != "" {
			err = checkHealth(ctx, serverURL)
		}
		if !needed || err != nil {
			return err
		}
		return st.MarkPresent(ctx)
	}}
}

func checkHealth(ctx context.Context, serverURL string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(serverURL, "/")+"/health", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body) // so that the connection is kept
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the API's health check answered %s", response.Status)
	}
	return err
}
