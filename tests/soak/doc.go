// Package soak runs a whole installation under mixed load and seeded faults, then checks what its
// clients wrote down against what the database holds. The package's own files are what the suite
// shares with its worker program.
package soak
