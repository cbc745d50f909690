//go:build !long

package overload

const idleClients = 1000
