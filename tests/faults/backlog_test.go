//go:build !long

package faults

// backlog is how many jobs stand in the way in the tests of fairness.
const backlog = 20_000
