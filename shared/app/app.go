// Package app wires the parts of a server together, for every program that runs one.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/term"

	"github.com/queueflow/queueflow/shared/config"
	"github.com/queueflow/queueflow/shared/fault"
)

// Main runs a program until SIGINT or SIGTERM, and exits with its error. A second signal kills it.
func Main(settings *config.Settings, run func(context.Context, *config.Settings) error) {
	logTo(os.Stderr, settings.LogLevel)
	ctx := UntilSignalled()

	// The live heap is so small that the collector would run hundreds of times a second under load.
	// These pages are never touched, so they only raise the point at which it starts.
	headroom := make([]byte, 24<<20)
	err := settings.Check()
	if err == nil {
		err = run(ctx, settings)
	}
	runtime.KeepAlive(headroom)
	if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		fmt.Fprintln(os.Stderr, "queueflow:", fault.Cause(err))
		os.Exit(1)
	}
}

// UntilSignalled returns a context that ends when the process is asked to stop. A second signal kills it.
func UntilSignalled() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// logTo writes lines for people on a terminal, and JSON anywhere else.
func logTo(file *os.File, level slog.Level) {
	opts := &slog.HandlerOptions{Level: level}
	if isTerminal(file) {
		slog.SetDefault(slog.New(slog.NewTextHandler(file, opts)))
	} else {
		slog.SetDefault(slog.New(slog.NewJSONHandler(file, opts)))
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
