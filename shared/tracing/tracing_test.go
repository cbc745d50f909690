package tracing

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichVariablesAskForTracing(t *testing.T) {
	const endpoint, url = "OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid"
	type env = map[string]string
	for name, c := range map[string]struct {
		env       env
		on, warns bool
	}{
		"none":                   {},
		"only a service name":    {env: env{"OTEL_SERVICE_NAME": "jobs"}},
		"only metrics":           {env: env{"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": url}},
		"an endpoint":            {env: env{endpoint: url}, on: true},
		"an endpoint for traces": {env: env{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": url}, on: true},
		"the exporter":           {env: env{"OTEL_TRACES_EXPORTER": "otlp"}, on: true},
		"no exporter":            {env: env{endpoint: url, "OTEL_TRACES_EXPORTER": "none"}},
		"disabled":               {env: env{endpoint: url, "OTEL_SDK_DISABLED": "TRUE"}},
		"another exporter":       {env: env{"OTEL_TRACES_EXPORTER": "zipkin"}, warns: true},
		"gRPC":                   {env: env{endpoint: url, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, warns: true},
		"gRPC for all but traces": {on: true, env: env{
			endpoint: url, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf",
		}},
	} {
		on, err := wanted(func(name string) string { return c.env[name] })
		assert.Equal(t, c.on, on, name)
		assert.Equal(t, c.warns, err != nil, "%s: %v", name, err)
	}
}
