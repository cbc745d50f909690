package app

import (
	"context"
	"log/slog"

	"github.com/queueflow/queueflow/shared/demo"
)

// startDemo runs what --demo asks for, if it was given.
func (s *server) startDemo(fail func(error)) (stop func()) {
	if !s.Demo {
		return func() {}
	}
	url, workerToken := s.apiPort.url, s.WorkerTokens[0]
	tasks := func(ctx context.Context) {
		if err := demo.Run(ctx, url, workerToken, s.DefaultQueue); err != nil {
			fail(err)
		}
	}
	if s.showcaseToken == "" {
		return background(tasks)
	}
	return background(tasks, func(ctx context.Context) {
		if err := demo.Showcase(ctx, url, s.showcaseToken, workerToken); err != nil && ctx.Err() == nil {
			slog.Warn("the sample activity has stopped", "error", err)
		}
	})
}
