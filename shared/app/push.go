package app

import (
	"context"
	"crypto/rand"

	"github.com/queueflow/queueflow/shared/api"
	"github.com/queueflow/queueflow/shared/push"
	"github.com/queueflow/queueflow/shared/store"
)

// pushing is a pusher with handlers of its own, on a loopback port and under a token that only it
// knows. Its idle polls then cost nothing, wherever the real handlers run.
type pushing struct {
	pusher      *push.Pusher
	port        *port
	credentials *api.Credentials
}

func (s *server) newPushing() (*pushing, error) {
	port, err := listen("127.0.0.1", 0, "--push")
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	pusher, err := push.New(push.Options{
		Routes: s.Push, Secret: s.PushSecret, Concurrency: s.PushConcurrency, ServerURL: port.url, WorkerToken: token,
	})
	if err != nil {
		port.close()
		return nil, err
	}
	return &pushing{pusher, port, api.WorkerOnly(token)}, nil
}

func (p *pushing) start(st *store.Store, fail func(error)) (stop func()) {
	handlers := api.New(st, api.Options{Credentials: p.credentials})
	stopServing := p.port.serve(handlers, fail)
	stopPushing := background(func(ctx context.Context) {
		if err := p.pusher.Run(ctx); err != nil {
			fail(err)
		}
	})
	return func() {
		stopPushing()
		handlers.Drain()
		stopServing()
	}
}
