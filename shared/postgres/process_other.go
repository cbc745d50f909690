//go:build !linux

package postgres

import "syscall"

// Only Linux can do this. Elsewhere an orphan runs until the next Start evicts it.
func interruptOnParentDeath(*syscall.SysProcAttr) {}
