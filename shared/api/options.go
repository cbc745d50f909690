package api

import (
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/queueflow/queueflow/shared/config"
)

// Options configure an API.
type Options struct {
	Credentials  *Credentials
	DefaultQueue string
	MaxBatch     int
	CORSOrigins  []string
	Tasks        []string // those that the server itself runs

	Tracer trace.Tracer // nil: no spans

	// If set, these shorten long polls and streams.
	MaxWait, MaxStream time.Duration
	// If set, a stream ends before it grows past this, though never before its first frame.
	MaxStreamBytes int
}

// OptionsFrom checks the settings and makes Options of them.
func OptionsFrom(s *config.API) (opts Options, err error) {
	opts = Options{DefaultQueue: s.DefaultQueue, MaxBatch: s.MaxBatch}
	for _, origin := range s.CORSOrigins {
		opts.CORSOrigins = append(opts.CORSOrigins, strings.TrimSuffix(strings.TrimSpace(origin), "/"))
	}
	if s.Demo {
		opts.Tasks = config.DemoTasks
	}
	if err = s.Check(); err == nil {
		opts.Credentials, err = NewCredentials(s.APIKeys, s.WorkerTokens, s.JWTSecrets)
	}
	return opts, err
}
