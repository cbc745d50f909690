//go:build sdks

package bullmq

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	block = regexp.MustCompile("(?ms)^```(js|sh)\n(.*?)^```\n(?:```text\n(.*?)^```$)?")
	// A comment after console.log is what that call prints.
	logged = regexp.MustCompile(`console\.log\(.*\); // (.*\n)`)
)

func TestTheGuidesExamplesPrintWhatItShows(t *testing.T) {
	page, err := os.ReadFile("../../docs/bullmq.md")
	require.NoError(t, err)
	examples := block.FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)

	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.variables = append(f.variables, "REDIS_URL=redis://"+f.redis, "npm_config_update_notifier=false")
		for _, example := range examples {
			language, code, shown := example[1], example[2], example[3]
			if language == "js" {
				for _, match := range logged.FindAllStringSubmatch(code, -1) {
					shown += match[1]
				}
				require.Equal(t, shown, f.run(0, "node", "--input-type=module", "--eval", code))
			} else {
				require.Equal(t, shown, f.run(0, "bash", "-ec", code))
			}
		}
	})
}
