package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Two flocks say who is alive, and the kernel frees both however their holders
// die. The process that called Start holds one on the folder. PostgreSQL's
// processes hold one on the data directory, through a descriptor they inherit.
// The second without the first is an orphan.

// ErrInUse means that another live process runs a server in the folder.
var ErrInUse = errors.New("in use by another process")

func lockFolder(dir string) (unlock func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := tryLock(folder); err != nil {
		folder.Close()
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	return func() {
		// Closing is not enough while some other child, between fork and exec, has a copy.
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN)
		folder.Close()
	}, nil
}

// claimData opens and locks the data directory, first clearing away what an
// earlier server left there. The caller holds the folder's lock.
func claimData(ctx context.Context, dataPath string) (*os.File, error) {
	data, err := os.Open(dataPath)
	if err != nil {
		return nil, err
	}
	if err = tryLock(data); errors.Is(err, ErrInUse) {
		err = evictOrphan(ctx, data)
	}
	if err == nil {
		err = removeStalePIDFile(dataPath)
	}
	if err != nil {
		data.Close()
		return nil, err
	}
	return data, nil
}

// evictOrphan stops the server that holds the lock on data, and takes the lock.
func evictOrphan(ctx context.Context, data *os.File) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	for {
		// A held lock shows that a server of ours is alive, and an open port that
		// the postmaster is, rather than some last backend. The pid is still its own.
		if f := readPIDFile(data.Name()); f.pid > 0 && f.isListening() {
			_ = syscall.Kill(f.pid, syscall.SIGINT) // It may have just exited.
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fmt.Errorf("waiting for an earlier PostgreSQL to leave %s: %w", data.Name(), context.Cause(ctx))
		}
		if err := tryLock(data); !errors.Is(err, ErrInUse) {
			return err
		}
	}
}

func tryLock(f *os.File) error {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return os.NewSyscallError("flock", err)
}
