package upkeep

import "github.com/queueflow/queueflow/shared/store"

// Presence is the loop by which handlers show that they are up. Leases are reclaimed only while
// workers have someone to heartbeat to.
func Presence(st *store.Store) Loop {
	return Loop{name: "presence", pause: store.PresenceInterval, pass: st.MarkPresent}
}
