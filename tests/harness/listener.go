package harness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"sync/atomic"
	"time"
)

// These ports lie below the ones that the kernel hands out, so that a listener
// on port 0 does not take one between the choice and its use.
const firstPort, portCount = 10_000, 20_000

var (
	portOffset = rand.Uint32N(portCount)
	portsTried atomic.Uint32
)

// FreeAddress returns a loopback address for a program that cannot pick its own port.
func FreeAddress() (string, error) {
	for n := portsTried.Add(1); n <= portCount; n = portsTried.Add(1) {
		address := fmt.Sprint("127.0.0.1:", firstPort+(portOffset+n)%portCount)
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no loopback port is free")
}

// LaunchListener is [Launch] for another project's program, which is ready
// once it listens on address.
func LaunchListener(cmd *exec.Cmd, address string) (*Process, error) {
	return launch(cmd, func(*Process) bool {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		return err == nil && conn.Close() == nil
	})
}
