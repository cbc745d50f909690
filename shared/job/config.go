package job

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
)

// MaxDelaySecs is the longest delay of any kind: 30 days.
const MaxDelaySecs = 30 * 24 * 60 * 60

// Config is the whole configuration of a job.
type Config struct {
	MaxRetries        int32   `json:"max_retries"`
	RetryDelaySecs    int32   `json:"retry_delay_secs"`
	RetryMaxDelaySecs int32   `json:"retry_max_delay_secs"`
	RetryBackoff      string  `json:"retry_backoff" enum:"fixed,linear,exponential"`
	JitterFactor      float64 `json:"jitter_factor" required:"false"`
	TimeoutSecs       int32   `json:"timeout_secs"`
	Priority          int32   `json:"priority"`
}

// DefaultConfig is what Settings are laid over. Stored jobs rely on it, here and in the SQL
// function full_config, so it cannot change.
var DefaultConfig = Config{
	MaxRetries: 3, RetryDelaySecs: 60, RetryMaxDelaySecs: 3600,
	RetryBackoff: "exponential", JitterFactor: 0.1, TimeoutSecs: 300,
}

// Settings is the part of a Config that a producer chose. It is stored as JSON.
type Settings struct {
	MaxRetries        *int32   `json:"max_retries,omitzero" minimum:"0" maximum:"1000" doc:"Default 3."`
	RetryDelaySecs    *int32   `json:"retry_delay_secs,omitzero" minimum:"0" maximum:"2592000" doc:"Default 60."`
	RetryMaxDelaySecs *int32   `json:"retry_max_delay_secs,omitzero" minimum:"0" maximum:"2592000" doc:"Default 3600."`
	RetryBackoff      *string  `json:"retry_backoff,omitzero" enum:"fixed,linear,exponential" doc:"Default exponential."`
	JitterFactor      *float64 `json:"jitter_factor,omitzero" minimum:"0" maximum:"1" doc:"Default 0.1."`
	TimeoutSecs       *int32   `json:"timeout_secs,omitzero" minimum:"1" maximum:"86400" doc:"Default 300."`
}

// ConfigInput is a config as requests spell it.
type ConfigInput struct {
	Settings
	Controls
	Timeout  *int32  `json:"timeout,omitzero" minimum:"1" maximum:"86400" doc:"Another name for timeout_secs."`
	Priority int32   `json:"priority,omitzero" doc:"Higher runs first."`
	Queue    *string `json:"queue,omitzero"`
}

// Clean checks the config and returns its settings.
func (c *ConfigInput) Clean() (Settings, error) {
	err := cmp.Or(
		CheckRange("config.max_retries", c.MaxRetries, 0, 1000),
		CheckRange("config.retry_delay_secs", c.RetryDelaySecs, 0, MaxDelaySecs),
		CheckRange("config.retry_max_delay_secs", c.RetryMaxDelaySecs, 0, MaxDelaySecs),
		CheckRange("config.jitter_factor", c.JitterFactor, 0, 1),
		CheckRange("config.timeout_secs", c.TimeoutSecs, 1, 86400),
		CheckRange("config.timeout", c.Timeout, 1, 86400),
		checkIfSet(CheckName, "config.key", c.Key),
	)
	switch {
	case err != nil:
	case c.RetryBackoff != nil && *c.RetryBackoff != "fixed" && *c.RetryBackoff != "linear" && *c.RetryBackoff != "exponential":
		err = fault.Invalidf("config.retry_backoff must be fixed, linear or exponential")
	case c.Timeout != nil && c.TimeoutSecs != nil && *c.Timeout != *c.TimeoutSecs:
		err = fault.Invalidf("config.timeout and config.timeout_secs differ; give only one")
	case c.Queue != nil:
		err = CheckQueue("config.queue", *c.Queue)
	}
	settings := c.Settings
	settings.TimeoutSecs = cmp.Or(c.TimeoutSecs, c.Timeout)
	return settings, err
}

// Full lays a cleaned config over the defaults.
func (c *ConfigInput) Full() Config {
	d := DefaultConfig
	return Config{
		MaxRetries: *cmp.Or(c.MaxRetries, &d.MaxRetries), RetryDelaySecs: *cmp.Or(c.RetryDelaySecs, &d.RetryDelaySecs),
		RetryMaxDelaySecs: *cmp.Or(c.RetryMaxDelaySecs, &d.RetryMaxDelaySecs), RetryBackoff: *cmp.Or(c.RetryBackoff, &d.RetryBackoff),
		JitterFactor: *cmp.Or(c.JitterFactor, &d.JitterFactor), TimeoutSecs: *cmp.Or(c.TimeoutSecs, c.Timeout, &d.TimeoutSecs),
		Priority: c.Priority,
	}
}

// CheckRange refuses a number that is present and outside low..high.
func CheckRange[N int32 | float64](field string, value *N, low, high N) error {
	if value != nil && (*value < low || *value > high) {
		return fault.Invalidf("%s must be between %.0f and %.0f, not %v", field, float64(low), float64(high), *value)
	}
	return nil
}
