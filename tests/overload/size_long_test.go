//go:build long

package overload

const idleClients = 10_000
