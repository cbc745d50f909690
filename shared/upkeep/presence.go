package upkeep

import (
	"context"

	"github.com/queueflow/queueflow/shared/store"
)

// Presence is the loop by which a process shows that it is up. Handlers run it too: leases are
// reclaimed only while workers have someone to heartbeat to.
func Presence(st *store.Store, role store.Role) Loop {
	return Loop{name: string(role) + " presence", pause: store.PresenceInterval, pass: func(ctx context.Context) error {
		return st.MarkPresent(ctx, role)
	}}
}
