package push

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120":                           2 * time.Minute,
		"0":                             minSnooze,
		"99999999999999999999":          maxSnooze,
		"Tue, 01 Jan 2030 13:00:00 GMT": time.Hour,
		"Tue, 01 Jan 2030 11:00:00 GMT": minSnooze,
		"Fri, 31 Dec 9999 23:59:59 GMT": maxSnooze,
		"":                              0,
		"-1":                            0,
		"1.5":                           0,
	} {
		delay, ok := parseRetryAfter(header, now)
		assert.Equal(t, want, delay, header)
		assert.Equal(t, want != 0, ok, header)
	}
}
