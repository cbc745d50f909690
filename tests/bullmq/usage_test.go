//go:build sdks

package bullmq

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestMistakesAreNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	f := setup(t, bullmq6)
	f.js(`await fill(0, 1);`)

	for args, want := range map[string]string{
		"":                           "name the queues",
		"mail --dryrun":              "Unknown option '--dryrun'",
		"mail nail":                  `no queue "nail" with the prefix "bull"`,
		"--all --prefix=other":       `no queues with the prefix "other"`,
		"mail --prefix=":             "--prefix must not be blank",
		"mail:":                      "neither QUEUE nor",
		"mail:a nail:a":              "two queues",
		"mail --timezone=Mars":       "Mars",
		"mail --custom-backoff=soon": "--custom-backoff must be a number",

		"mail redis://:s3cret@REDIS":                    "a URL goes after",
		"mail --redis=redis://:s3cret@REDIS":            "a URL goes after",
		"mail --redis-url=redis://:s3cret/x@REDIS":      "URL-encoded",
		"mail --redis-url=redis://REDIS#s3cret@REDIS":   "URL-encoded",
		"mail --redis-url=http://reader:s3cret@REDIS/0": "must be redis",
	} {
		require.Contains(t, f.copy(usage, strings.Fields(strings.ReplaceAll(args, "REDIS", f.redis))...), want, args)
	}

	closed := harness.NewRelay(t).Address
	require.Contains(t, f.copy(failure, "mail", "--server-url=http://"+closed), closed)
	require.Contains(t, f.copy(failure, "mail", "--redis-url=redis://:s3cret@"+closed), "Redis at "+closed)
	require.Contains(t, f.copy(failure, "mail", "--redis-url=redis://reader:s3cret@"+f.redis), "WRONGPASS")
	require.Contains(t, f.copy(failure, "mail", "--redis-url=redis://"+f.redis+"/99"), "out of range")
	require.Contains(t, f.copy(0, "mail", "--dry-run", "--server-url=http://"+closed), "would copy 1 job")
	f.js(`assert.deepEqual(await copies(), []);`)

	f.dir = noBullMQ.dir(t)
	require.Contains(t, f.copy(usage, "mail"), "bullmq is not installed in")
	require.Contains(t, f.copy(0, "--help"), "Usage:")
}

func TestAnotherDatabaseIsRead(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		f.js(`await queue("sms", { connection: { ...connection, db: 3 } }).add("t", {});`)
		require.Contains(t, f.copy(0, "--all", "--redis-url", "redis://"+f.redis+"/3?family=0"), "sms: copied 1 job")
	})
}

func TestATerminalGetsAProgressBar(t *testing.T) {
	t.Parallel()
	f := setup(t, bullmq6)
	f.js(`await fill(0, 10);`)
	cmd := f.command(f.binary(), "mail")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	require.NoError(t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // a closed terminal reads as an error
	require.NoError(t, cmd.Wait())
	require.Regexp(t, `\[-+\] 0/10 mail.*\x1b\[1G\x1b\[0Kmail: copied 10 jobs`, string(shown))
}
