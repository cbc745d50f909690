// Package config reads the settings from flags and QUEUEFLOW_* variables.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/alecthomas/kong"

	"github.com/queueflow/queueflow/shared/job"
)

// The values of Mode.
const (
	ModeAll    = "all"
	ModeAPI    = "api"
	ModeDaemon = "daemon"
)

// Settings are all of a server's settings. A program that plays one part reads only its groups.
type Settings struct {
	Mode    string `default:"all" enum:"all,api,daemon" help:"Run the handlers (api), the daemon, or all of it."`
	DataDir string `default:".queueflow" help:"Where generated credentials and the private PostgreSQL are kept."`

	Process `embed:""`
	API     `embed:"" group:"Handlers"`
	Daemon  `embed:"" group:"Daemon"`
}

// Database holds what every program needs, functions included.
type Database struct {
	DatabaseURL string     `env:"DATABASE_URL,QUEUEFLOW_DATABASE_URL" placeholder:"URL" help:"PostgreSQL 13 or later."`
	LogLevel    slog.Level `default:"info" help:"debug, info, warn or error."`
}

// Require refuses settings that name no database.
func (d *Database) Require() error {
	if d.DatabaseURL == "" {
		return errors.New("--database-url or DATABASE_URL is required")
	}
	return nil
}

// Process holds what every long-running process needs.
type Process struct {
	Database         `embed:""`
	ListenURL        string `placeholder:"URL" help:"A direct connection for wake-ups, if the database URL is a pooler's."`
	MaxDBConnections int32  `name:"max-db-connections" default:"50" help:"Size of the connection pool."`
	AutoMigrate      Switch `default:"true" help:"Bring the schema up to date at start."`
	Host             string `default:"127.0.0.1" help:"Address to listen on."`
	MetricsPort      uint16 `default:"9090" help:"Port for /metrics; 0 picks a free one."`
}

// DemoTasks are the tasks that Demo adds, sorted.
var DemoTasks = []string{"echo", "fail", "log", "sleep"}

// API holds the settings of the handlers.
type API struct {
	APIPort      uint16   `name:"api-port" default:"8000" help:"Port for the API; 0 picks a free one."`
	APIKeys      []string `name:"api-keys" placeholder:"TOKEN:TENANT[:ro]" help:"Tenants' tokens, separated by commas."`
	JWTSecrets   []string `name:"jwt-secret" placeholder:"SECRET" help:"Accept HS256 tokens signed with this; sub is the tenant. Separate several by commas."`
	WorkerTokens []string `name:"worker-token" placeholder:"TOKEN" help:"The token for the worker routes. Separate several by commas."`
	CORSOrigins  []string `name:"cors-origins" placeholder:"ORIGIN" help:"Web origins that may call the API; * is any."`
	DefaultQueue string   `default:"default" help:"Queue for jobs that name none."`
	MaxBatch     int      `default:"1000" help:"Most jobs in a batch or a bulk action."`
	Demo         bool     `help:"Run the tasks echo, log, sleep and fail on the default queue. With generated credentials, also fill the dashboard with sample activity."`
}

// Daemon holds the settings of the daemon's loops.
type Daemon struct {
	RetentionHours        float64 `placeholder:"HOURS" help:"Delete finished jobs and workflows after this long. Default: never."`
	DLQRetentionHours     float64 `name:"dlq-retention-hours" placeholder:"HOURS" help:"Delete unreplayed dead letters and their jobs after this long. Default: never."`
	RetentionIntervalSecs float64 `default:"10" help:"Pause between retention passes."`
	JanitorIntervalSecs   float64 `default:"1" help:"Pause between the janitor's other passes."`
	ServerURL             string  `placeholder:"URL" help:"The API's URL on Lambda, to check its health before reclaiming leases."`
	JanitorBatch          int     `default:"1000" help:"Most jobs in one of the janitor's transactions."`

	Push            []string `placeholder:"QUEUE=URL" help:"POST a queue's jobs to a URL. Repeat it, or separate entries by commas."`
	PushSecret      string   `placeholder:"SECRET" help:"Signs pushed jobs: whsec_ and a key in base64."`
	PushConcurrency int      `default:"10" help:"Most requests in flight for each pushed queue."`
}

// Parse fills target, which is a Settings or some of its groups, or exits with a usage message.
func Parse(target any, description string) {
	kong.Parse(target, kong.Description(description), kong.DefaultEnvars("QUEUEFLOW"))
}

// ServesAPI reports whether the process runs the handlers.
func (s *Settings) ServesAPI() bool { return s.Mode != ModeDaemon }

// RunsDaemon reports whether the process runs the daemon's loops.
func (s *Settings) RunsDaemon() bool { return s.Mode != ModeAPI }

// OnLoopback reports whether only this machine can reach the process.
func (p *Process) OnLoopback() bool { return p.Host == "localhost" || net.ParseIP(p.Host).IsLoopback() }

// Check refuses values that make no sense.
func (s *Settings) Check() error {
	const maxHours, maxSecs = 100 * 365 * 24, 86400
	err := within("--max-db-connections", s.MaxDBConnections, 1, 10_000)
	if s.ServesAPI() {
		err = cmp.Or(err, s.API.Check())
	}
	if s.RunsDaemon() {
		err = cmp.Or(err,
			within("--retention-hours", s.RetentionHours, 0, maxHours),
			within("--dlq-retention-hours", s.DLQRetentionHours, 0, maxHours),
			within("--retention-interval-secs", s.RetentionIntervalSecs, 0.01, maxSecs),
			within("--janitor-interval-secs", s.JanitorIntervalSecs, 0.01, maxSecs),
			within("--janitor-batch", s.JanitorBatch, 1, 100_000),
			within("--push-concurrency", s.PushConcurrency, 1, 10_000))
	}
	return err
}

// Check refuses values that make no sense.
func (a *API) Check() error {
	return cmp.Or(job.CheckQueue("--default-queue", a.DefaultQueue), within("--max-batch", a.MaxBatch, 1, job.MaxListItems))
}

func within[N int | int32 | float64](flag string, value, low, high N) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be between %v and %v", flag, low, high)
}

// Seconds converts a setting in seconds.
func Seconds(secs float64) time.Duration { return time.Duration(secs * float64(time.Second)) }

// Hours converts a setting in hours.
func Hours(hours float64) time.Duration { return time.Duration(hours * float64(time.Hour)) }
