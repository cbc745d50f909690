package upkeep

import (
	"time"

	"github.com/queueflow/queueflow/shared/store"
)

// workflows is woken by each note, so its pass lasts until something fails.
func workflows(st *store.Store) Loop {
	return Loop{name: "workflows", pause: 250 * time.Millisecond, pass: st.AdvanceWorkflows}
}
