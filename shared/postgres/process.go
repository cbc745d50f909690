package postgres

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// process is a started child whose exit can be awaited in a select.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // Set before done is closed.
}

func spawn(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, done: make(chan struct{})}
	interruptOnParentDeath(cmd.SysProcAttr)
	started := make(chan error)
	go func() {
		// To the kernel the parent is this thread, so it has to outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// run runs cmd to its end, interrupting it if ctx ends first.
func run(ctx context.Context, cmd *exec.Cmd) error {
	p, err := spawn(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { p.signal(syscall.SIGINT) })()
	if err = p.wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// signal does nothing once the process has exited.
func (p *process) signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

func (p *process) wait() error {
	<-p.done
	return p.err
}
