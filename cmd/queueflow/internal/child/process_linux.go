package child

import "syscall"

// If the worker is killed, its job will run elsewhere, so the kernel ends the command too.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
