//go:build sdks

package main

import "testing"

func TestDrivenWorkloads(t *testing.T) { runSmall(t, drivenWorkloads()) }
