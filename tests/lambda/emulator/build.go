// Package emulator runs real Lambda bootstraps under AWS's runtime interface
// emulator, on loopback, and adds what the emulator leaves out: concurrency,
// freezing, live streams and function URLs.
package emulator

import (
	"context"
	"path/filepath"

	"github.com/queueflow/queueflow/tests/harness"
)

// go.mod pins its version, as a tool.
const emulatorPackage = "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie"

// Build compiles the emulator into dir and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "aws-lambda-rie")
	return path, harness.Compile(ctx, emulatorPackage, path, nil)
}

// BuildBootstrap compiles one of functions/ into dir as it is deployed, and
// returns its path. It is for this machine unless variables say otherwise.
func BuildBootstrap(ctx context.Context, dir, name string, variables ...string) (string, error) {
	path := filepath.Join(dir, name, "bootstrap")
	return path, harness.Compile(ctx, harness.Module+"/functions/"+name, path, variables, "-tags=lambda.norpc", "-ldflags=-s -w")
}
