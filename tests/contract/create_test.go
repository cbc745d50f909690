package contract

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

var defaultConfig = wire.JobConfig{
	MaxRetries:        3,
	RetryDelaySecs:    60,
	RetryMaxDelaySecs: 3600,
	RetryBackoff:      "exponential",
	JitterFactor:      0.1,
	TimeoutSecs:       300,
}

func TestNewJobIsPendingWithDefaults(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)

	job := q.Get(t, id)
	require.Equal(t, wire.Job{
		ID:          id,
		QueueName:   q.Name,
		TaskName:    "work",
		Payload:     "{}",
		Config:      defaultConfig,
		Status:      wire.Pending,
		CreatedAt:   job.CreatedAt,
		ScheduledAt: job.CreatedAt,
		Metadata:    "{}",
		TenantID:    nameOf(t, q.Tenant),
	}, job)
}

func TestConfigIsKept(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, Config{
		"max_retries": 7, "retry_delay_secs": 8, "retry_max_delay_secs": 9,
		"retry_backoff": "linear", "jitter_factor": 0.25, "timeout": 10, "priority": -11,
	})
	require.Equal(t, wire.JobConfig{
		MaxRetries: 7, RetryDelaySecs: 8, RetryMaxDelaySecs: 9,
		RetryBackoff: "linear", JitterFactor: 0.25, TimeoutSecs: 10, Priority: -11,
	}, q.Get(t, id).Config)
}

func TestZeroInConfigIsNotTakenForUnset(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, Config{"max_retries": 0, "retry_delay_secs": 0, "retry_max_delay_secs": 0, "jitter_factor": 0})
	require.Equal(t, wire.JobConfig{RetryBackoff: "exponential", TimeoutSecs: 300}, q.Get(t, id).Config)
}

func TestTimeoutHasTwoSpellings(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, spelling := range []string{"timeout", "timeout_secs"} {
		require.Equal(t, 12, q.Get(t, q.Enqueue(t, Config{spelling: 12})).Config.TimeoutSecs, spelling)
	}
}

func TestNullMeansAbsent(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	job := q.Get(t, q.Enqueue(t,
		M{"payload": nil, "metadata": nil, "run_at": nil, "idempotency_key": nil},
		Config{
			"max_retries": nil, "retry_delay_secs": nil, "retry_max_delay_secs": nil,
			"retry_backoff": nil, "jitter_factor": nil, "timeout": nil, "priority": nil,
		},
	))
	require.Equal(t, defaultConfig, job.Config)
	require.Equal(t, wire.Object("{}"), job.Payload)
	require.Equal(t, wire.Object("{}"), job.Metadata)
	require.Equal(t, job.CreatedAt, job.ScheduledAt)
}

func TestRunAtIsKeptToTheMicrosecondInUTC(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for sent, want := range map[string]string{
		"2131-03-04T05:06:07.123456+05:30": "2131-03-03T23:36:07.123456Z",
		"2001-02-03T04:05:06-08:00":        "2001-02-03T12:05:06Z",
		"1969-12-31T23:59:59.5Z":           "1969-12-31T23:59:59.5Z",
		"9999-12-31T23:59:59Z":             "9999-12-31T23:59:59Z",
	} {
		job := q.Get(t, q.Enqueue(t, M{"run_at": sent}))
		require.Equal(t, want, job.ScheduledAt.Format(time.RFC3339Nano))
		require.Equal(t, wire.Pending, job.Status)
	}
}

func TestBodyIsJSONWhateverItsContentType(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded"} {
		q.Tenant.With("Content-Type", contentType).Create(q.Job()).OK(t)
	}
}

func TestBodyMayStartWithAByteOrderMark(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Tenant.Create("\uFEFF" + verbatimJob(q, `{"a":1}`)).OK(t).JobID
	require.Equal(t, wire.Object(`{"a":1}`), q.Get(t, id).Payload)
}

// verbatimJob is a request for a job on q in which payload stands as it is.
func verbatimJob(q wire.Queue, payload string) wire.Verbatim {
	return wire.Verbatim(`{"task_name":"work","config":{"queue":"` + q.Name + `"},"payload":` + payload + `}`)
}

func TestConcurrentCreatesEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	// The server may commit these together. Every fourth is bad.
	replies := wire.Race(40, func(i int) wire.Reply[wire.Created] {
		if i%4 == 0 {
			return q.Tenant.Create(q.Job(M{"task_name": "\x00"}))
		}
		return q.Tenant.Create(q.Job(M{"task_name": strconv.Itoa(i)}))
	})
	for i, reply := range replies {
		if i%4 == 0 {
			reply.Refused(t, http.StatusBadRequest, "task_name")
		} else {
			require.Equal(t, strconv.Itoa(i), q.Get(t, reply.OK(t).JobID).TaskName)
		}
	}
}
