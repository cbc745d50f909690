package app

import (
	"context"

	"github.com/queueflow/queueflow/shared/push"
)

func (s *server) newPusher() (*push.Pusher, error) {
	opts := push.Options{
		Routes: s.Push, Secret: s.PushSecret, Concurrency: s.PushConcurrency,
		ServerURL: s.ServerURL, WorkerToken: s.WorkerToken,
	}
	if s.ServesAPI() {
		opts.ServerURL = s.apiPort.url
	}
	return push.New(opts)
}

func (s *server) startPushing(fail func(error)) (stop func()) {
	return background(func(ctx context.Context) {
		if err := s.pusher.Run(ctx); err != nil {
			fail(err)
		}
	})
}
