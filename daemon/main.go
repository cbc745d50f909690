// Daemon does the work that needs a clock. Any number may run on one database.
package main

import (
	"github.com/queueflow/queueflow/shared/app"
	"github.com/queueflow/queueflow/shared/config"
)

func main() {
	var flags struct {
		config.Process `embed:""`
		config.Daemon  `embed:""`
	}
	config.Parse(&flags, "Run QueueFlow's daemon.")
	app.Main(&config.Settings{Mode: config.ModeDaemon, Process: flags.Process, Daemon: flags.Daemon}, app.Serve)
}
