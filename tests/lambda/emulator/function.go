package emulator

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
)

// Config describes a function. It gets the harness's default credentials.
type Config struct {
	Emulator, Bootstrap string // paths
	DatabaseURL         string
	TimeoutSecs         int
	// Concurrency bounds the environments. Beyond it an invocation waits, where Lambda would refuse it.
	Concurrency int
	// Streams gives the function's URL the invoke mode RESPONSE_STREAM.
	Streams bool
}

var errClosed = errors.New("the function is closed")

// Function is a pool of environments that grows with the invocations in
// progress. It belongs to a test, which fails with the first invocation that does.
type Function struct {
	t      testing.TB
	config Config
	slots  chan struct{}

	mu        sync.Mutex
	all, idle []*Environment
	closed    bool
}

// NewFunction returns a function that is closed when the test ends.
func NewFunction(t testing.TB, c Config) *Function {
	f := &Function{t: t, config: c, slots: make(chan struct{}, c.Concurrency)}
	t.Cleanup(f.close)
	return f
}

// Busy is the number of invocations in progress.
func (f *Function) Busy() int { return len(f.slots) }

// Invoke returns the reply to an event, once its environment is frozen. Nothing can cancel it.
func (f *Function) Invoke(event []byte) ([]byte, error) { return f.invoke(event, nil) }

// Stream returns the reply as it is written. It must be read to its end.
func (f *Function) Stream(event []byte) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := f.invoke(event, w)
		w.CloseWithError(err)
	}()
	return r
}

func (f *Function) invoke(event []byte, live *io.PipeWriter) (reply []byte, err error) {
	f.slots <- struct{}{}
	defer func() { <-f.slots }()
	e, err := f.acquire()
	if err == nil {
		if live != nil {
			e.tap.reply.Store(live)
		}
		if reply, err = e.Invoke(event); err == nil {
			err = e.Freeze()
		}
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.idle = append(f.idle, e)
	} else if !f.closed {
		f.closed = true // Clients that resend would otherwise start processes without end.
		f.t.Errorf("%s: %v", f.config.Bootstrap, err)
	}
	return reply, err
}

// acquire prefers the environment that was used last, as Lambda does.
func (f *Function) acquire() (*Environment, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, errClosed
	}
	if last := len(f.idle) - 1; last >= 0 {
		e := f.idle[last]
		f.idle = f.idle[:last]
		return e, nil
	}
	e, err := NewEnvironment(f.config)
	if err == nil {
		f.all = append(f.all, e)
	}
	return e, err
}

func (f *Function) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for _, e := range f.all {
		if err := e.Close(); err != nil {
			f.t.Error(err)
		}
		// A 500 tells its caller nothing, so show what the function made of it.
		for line := range strings.Lines(e.emulator.Logs() + e.emulator.Stdout()) {
			if f.t.Failed() && strings.Contains(line, `"level":"ERROR"`) {
				f.t.Logf("%s: %s", f.config.Bootstrap, line)
			}
		}
	}
	f.all = nil
}
