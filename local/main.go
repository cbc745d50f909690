// Local runs the handlers and the daemon in one process, with a private PostgreSQL unless
// DATABASE_URL names one.
package main

import (
	"github.com/queueflow/queueflow/shared/app"
	"github.com/queueflow/queueflow/shared/config"
)

func main() {
	var settings config.Settings
	config.Parse(&settings, "Run QueueFlow in one process. With no database URL it starts a private PostgreSQL.")
	app.Main(&settings, app.Local)
}
