package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/store"
)

// tests/cli cannot wait the minutes that these faults take to arise.
func TestAnAilingDatabaseIsDescribed(t *testing.T) {
	now := time.Now()
	c := &store.Checkup{
		At: now, Unsafe: []string{"fsync"}, Connections: 90, MaxConnections: 100, DaemonSeenAt: new(now.Add(-time.Minute)),
		Holders: []store.Holder{{Kind: "transaction", Name: "pid 7", Since: new(now.Add(-time.Hour)), Transactions: 12}},
	}
	for _, tc := range []struct {
		got            finding
		status, detail string
	}{
		{checkDurability(c), warning, "turn on fsync"},
		{checkConnections(c), warning, "90 of 100"},
		{checkDaemon(c), failed, "none for 1m0s"},
		{checkVacuum(c), warning, "a transaction (pid 7), 12 transactions back and 1h0m0s old"},
	} {
		require.Equal(t, tc.status, tc.got.Status, tc.got.Check)
		require.Contains(t, tc.got.Detail, tc.detail)
	}
}
