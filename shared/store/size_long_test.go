//go:build long

package store

const many = 500_000
