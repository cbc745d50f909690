//go:build sdks

package main

import "testing"

func TestDrivenWorkloads(t *testing.T) {
	rustProfile = "dev"
	runSmall(t, drivenWorkloads())
}
