package main

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	"github.com/queueflow/queueflow/shared/api"
)

type spec struct {
	OutputDir string `default:"spec" predictor:"file" help:"The folder for openapi.json and openapi.yaml."`
}

func (c *spec) Run(out *output.Printer) error {
	asJSON, asYAML, err := api.Spec()
	if err == nil {
		err = os.MkdirAll(c.OutputDir, 0o777)
	}
	for name, content := range map[string][]byte{"openapi.json": asJSON, "openapi.yaml": asYAML} {
		if err == nil {
			err = os.WriteFile(filepath.Join(c.OutputDir, name), content, 0o666)
		}
	}
	return out.Tell(err, "Wrote openapi.json and openapi.yaml in %s.", c.OutputDir)
}

type version struct{}

func (*version) Run(out *output.Printer) error {
	build, _ := debug.ReadBuildInfo()
	return out.Record(struct {
		Version  string `json:"version"`
		Build    string `json:"build"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{api.Version, build.Main.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, nil)
}
