//go:build !long

package store

// many is enough rows that a scan of them cannot hide in a test's allowance.
const many = 30_000
