package job

// Jobs that are created together may be stored as a bundle. Their ids differ only in the last byte,
// the slot, which counts from 1. Any other id from NewIDs has slot 0.

// MaxBundle is the last slot, and the last bit of a positive int64.
const MaxBundle = 62

// Slot returns the id's last byte.
func (id ID) Slot() int { return int(id[len(id)-1]) }

// AtSlot returns the id that a job in the same bundle has at the slot.
func (id ID) AtSlot(slot int) ID {
	id[len(id)-1] = byte(slot)
	return id
}

// Member returns the id's bit in a set of slots, or 0 if no bundle could hold it.
func (id ID) Member() int64 {
	if id.Slot() <= MaxBundle {
		return 1 << id.Slot()
	}
	return 0
}

// ForBundles turns a claim's secret into the one for the jobs that it leases in bundles.
func (id ID) ForBundles() ID {
	id[0] |= 1
	return id
}

// IsForBundles reports whether a secret came from ForBundles.
func (id ID) IsForBundles() bool { return id[0]&1 == 1 }
