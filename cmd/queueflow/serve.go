package main

import (
	"strings"

	"github.com/alecthomas/kong"

	"github.com/queueflow/queueflow/shared/app"
	"github.com/queueflow/queueflow/shared/config"
)

type serve struct {
	config.Settings
}

func (c *serve) Run() error {
	app.Main(&c.Settings, app.Local)
	return nil
}

// nameServerVariables gives each flag of serve its QUEUEFLOW_ variable. Other commands get none
// that they do not name, or a stray QUEUEFLOW_QUEUE would become a filter.
func nameServerVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			if command.Name == "serve" && len(flag.Envs) == 0 {
				flag.Envs = []string{"QUEUEFLOW_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}
