package harness

import "syscall"

// A test that times out runs no cleanup, so the kernel ends its servers.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
