package soak

import (
	"bytes"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// A fault breaks something, and returns once that is back.
type fault struct {
	name    string
	inflict func(*fleet, *rand.Rand)
}

// One fault from each list is in progress at a time.
var (
	processFaults = []fault{
		kill("server"), kill("daemon"), kill("worker"),
		freeze("server"), freeze("daemon"), freeze("worker"),
	}
	platformFaults = []fault{
		{"crash PostgreSQL", crash},
		{"fail over", failOver},
		{"cut requests", func(f *fleet, _ *rand.Rand) { cut(f, f.front, truncateRequest, nil) }},
		{"cut replies", func(f *fleet, _ *rand.Rand) { cut(f, f.front, nil, swallow("HTTP/1.1 20")) }},
		{"cut before COMMIT", func(f *fleet, _ *rand.Rand) { cut(f, f.db.Relay, withholdLastStatement, nil) }},
		{"cut after COMMIT", func(f *fleet, _ *rand.Rand) { cut(f, f.db.Relay, nil, swallow("C\x00\x00\x00\x0bCOMMIT\x00")) }},
	}
)

func pause(random *rand.Rand, least, most time.Duration) {
	time.Sleep(least + time.Duration(random.Int64N(int64(most-least))))
}

func kill(role string) fault {
	return fault{"kill a " + role, func(f *fleet, random *rand.Rand) {
		victim := f.members[role][random.IntN(2)]
		f.kill(victim)
		pause(random, 0, time.Second)
		f.start(victim)
	}}
}

// freeze outlasts a lease, so the process wakes up with work that is no longer its own.
func freeze(role string) fault {
	return fault{"freeze a " + role, func(f *fleet, random *rand.Rand) {
		victim := f.members[role][random.IntN(2)]
		victim.Signal(syscall.SIGSTOP)
		pause(random, 3*time.Second, 4*time.Second)
		victim.Signal(syscall.SIGCONT)
	}}
}

func crash(f *fleet, random *rand.Rand) {
	f.db.Crash()
	pause(random, 0, 3*time.Second)
	f.db.Start()
}

// failOver is the worst sort. For a while the standby gets nothing, and commits that wait for it
// are cut off, which makes them visible. Clients repeat their calls; then the primary is lost.
func failOver(f *fleet, random *rand.Rand) {
	f.db.Isolate()
	for range 3 {
		pause(random, 200*time.Millisecond, 400*time.Millisecond)
		f.db.Relay.Drop()
	}
	pause(random, time.Second, 1500*time.Millisecond)
	f.db.FailOver()
	f.db.AddStandby()
}

// cut applies the cutters to every third chunk, until they have broken twenty connections.
func cut(f *fleet, relay *harness.Relay, requests, replies harness.Cutter) {
	var chunks, cuts atomic.Int64
	sometimes := func(cutter harness.Cutter) harness.Cutter {
		return func(chunk []byte) (delivered []byte, cut bool) {
			if cutter != nil && chunks.Add(1)%3 == 0 {
				if delivered, cut = cutter(chunk); cut {
					cuts.Add(1)
				}
			}
			return delivered, cut
		}
	}
	relay.Cut(sometimes(requests), sometimes(replies))
	defer relay.Cut(nil, nil)
	wire.Eventually(f.t, "connections are cut", func() bool { return cuts.Load() >= 20 })
}

// truncateRequest hangs up a byte short of a request's end, or just after it, while it is being served.
func truncateRequest(chunk []byte) ([]byte, bool) {
	return chunk[:len(chunk)-len(chunk)%2], bytes.HasPrefix(chunk, []byte("POST "))
}

// withholdLastStatement has PostgreSQL run all of a batch but its COMMIT.
func withholdLastStatement(chunk []byte) ([]byte, bool) {
	const executeAndSync = "E\x00\x00\x00\x09\x00\x00\x00\x00\x00" + "S\x00\x00\x00\x04"
	return bytes.CutSuffix(chunk, []byte(executeAndSync))
}

func swallow(success string) harness.Cutter {
	return func(chunk []byte) ([]byte, bool) { return nil, bytes.Contains(chunk, []byte(success)) }
}
