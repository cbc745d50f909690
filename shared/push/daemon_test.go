package push_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestADaemonPushesWithNoWayToTheAPI(t *testing.T) {
	t.Parallel()
	f := start(t, "--mode=api")
	harness.Start(t, f.database, "--mode=daemon", "--worker-token=",
		"--push-secret", secret, "--push", "default="+receive(t, answer(200, `{"sent":true}`)))

	j, _ := f.finished(t, f.enqueue(t, queueflow.JobSpec{}))
	assert.Equal(t, `{"sent":true}`, string(j.Result))
}

func TestStoppingFinishesThePushesInFlight(t *testing.T) {
	t.Parallel()
	arrived, proceed := make(chan string, 3), make(chan struct{})
	f := start(t, "--push-concurrency=2", "--push", "default="+receive(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- r.Header.Get("webhook-id")
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
	}))
	for range cap(arrived) {
		f.enqueue(t, queueflow.JobSpec{})
	}
	inFlight := []string{next(f.ctx, t, arrived), next(f.ctx, t, arrived)}

	require.NoError(t, syscall.Kill(f.server.PID(), syscall.SIGTERM))
	require.Eventually(t, func() bool { return strings.Contains(f.server.Logs(), `"stopping"`) }, patience, 5*time.Millisecond)
	assert.Empty(t, arrived, "requests beyond --push-concurrency")
	close(proceed)
	require.NoError(t, f.server.Wait())

	f.server.Restart()
	for _, id := range inFlight {
		_, outcomes := f.finished(t, id)
		assert.Equal(t, []string{"completed"}, outcomes)
	}
}

func TestBadSettingsAreRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	url := receive(t, answer(200, "")) + "/" + hidden
	signed := func(flags ...string) []string { return append(flags, "--push-secret", secret) }
	for name, c := range map[string]struct {
		flags []string
		want  string
	}{
		"no queue":       {signed("--push", url+"?key="+hidden), "entry 1 must be QUEUE=URL"},
		"empty queue":    {signed("--push", "="+url), "entry 1 does not begin with a valid queue name"},
		"bad escape":     {signed("--push", "a="+url+"%zz"), "entry 1 must be QUEUE=URL"},
		"other scheme":   {signed("--push", "a=s"+url), "entry 1 must be QUEUE=URL"},
		"comma in URL":   {signed("--push", "a="+url+","+hidden), "entry 2 must be QUEUE=URL"},
		"repeated queue": {signed("--push", "a="+url, "--push", "a="+url), "entry 2 repeats a queue"},
		"no secret":      {[]string{"--push", "a=" + url}, "--push-secret"},
		"short secret":   {[]string{"--push", "a=" + url, "--push-secret", "whsec_" + hidden + "="}, "--push-secret"},
		"bare secret":    {[]string{"--push", "a=" + url, "--push-secret", strings.Repeat(hidden, 8)}, "--push-secret"},
		"no concurrency": {signed("--push", "a="+url, "--push-concurrency=0"), "--push-concurrency"},
	} {
		t.Run(name, func(t *testing.T) {
			// The URL does not parse, so a server that accepts the settings still ends, with another error.
			output, err := harness.Command(harness.Binary(t), "not a database", c.flags...).CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), c.want)
			assert.NotContains(t, string(output), hidden)
		})
	}
}
