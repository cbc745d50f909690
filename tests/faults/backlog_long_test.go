//go:build long

package faults

const backlog = 200_000
