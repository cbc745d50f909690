package soak

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// fleet is a whole installation. Clients reach the servers through front, as through a load balancer.
type fleet struct {
	t        *testing.T
	db       *harness.Database
	front    *harness.Relay
	client   *queueflow.Client
	journals string
	members  map[string][]*member // by role
}

// member is a process, and the means to start it again.
type member struct {
	*harness.Process
	launch func() (*harness.Process, error)
}

func startFleet(t *testing.T) *fleet {
	f := &fleet{t: t, db: harness.NewReplicatedDatabase(t), front: harness.NewRelay(t), journals: t.TempDir(), members: map[string][]*member{}}
	frontURL, worker := "http://"+f.front.Address, filepath.Join(t.TempDir(), "worker")
	require.NoError(t, harness.Compile(t.Context(), harness.Module+"/tests/soak/worker", worker, nil))
	serve := func(flags ...string) *exec.Cmd {
		return harness.Command(harness.Binary(t), f.db.URL, append(flags, "--max-db-connections=12", "--janitor-interval-secs=0.3")...)
	}

	var addresses []string
	for range 2 {
		address, err := harness.FreeAddress()
		require.NoError(t, err)
		_, port, _ := strings.Cut(address, ":")
		addresses = append(addresses, address)
		f.add("server", func() (*harness.Process, error) { return harness.Launch(serve("--mode=api", "--api-port="+port)) })
		f.add("daemon", func() (*harness.Process, error) { return harness.Launch(serve("--mode=daemon")) })
	}
	f.front.Point(addresses...)
	for range 2 {
		f.add("worker", func() (*harness.Process, error) {
			cmd := harness.BareCommand(worker, f.journals)
			cmd.Env = append(cmd.Env, "QUEUEFLOW_SERVER_URL="+frontURL, "QUEUEFLOW_WORKER_TOKEN="+harness.WorkerToken)
			return harness.Spawn(cmd)
		})
	}

	var err error
	f.client, err = queueflow.New(queueflow.Options{URL: frontURL, Token: harness.AcmeToken})
	require.NoError(t, err)
	return f
}

func (f *fleet) add(role string, launch func() (*harness.Process, error)) {
	m := &member{launch: launch}
	f.members[role] = append(f.members[role], m)
	f.start(m)
	f.t.Cleanup(func() { f.kill(m) })
}

// start keeps trying, as a supervisor would: a server does not start while its database is down.
func (f *fleet) start(m *member) {
	for deadline := time.Now().Add(4 * wire.Patience); ; time.Sleep(200 * time.Millisecond) {
		process, err := m.launch()
		if err == nil {
			m.Process = process
			return
		}
		require.True(f.t, time.Now().Before(deadline), "a process does not start: %v", err)
	}
}

// kill ends a process, which must not have crashed, exited or answered 500 by itself.
func (f *fleet) kill(m *member) {
	if m.Process == nil {
		return
	}
	if m.Exited() {
		f.t.Errorf("a process exited by itself:\n%s", m.Logs())
	}
	m.Kill()
	if err := m.Fault(); err != nil {
		f.t.Error(err)
	}
	for line := range strings.Lines(m.Logs()) {
		if strings.Contains(line, `"level":"ERROR"`) {
			f.t.Errorf("a process logged %s", line)
		}
	}
	m.Process = nil
}

// stopWorkers lets the workers finish their journals.
func (f *fleet) stopWorkers() {
	for _, m := range f.members["worker"] {
		require.NoError(f.t, m.Terminate(), m.Logs())
		m.Process = nil
	}
}
