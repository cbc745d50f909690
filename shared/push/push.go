// Package push delivers jobs to HTTP endpoints, so that their handlers need not poll.
//
// It is a worker like any other, built on the Go SDK, whose one handler is a signed POST.
// An endpoint's URL may hold secrets and tenants read their jobs' errors, so no error here quotes
// any part of one.
package push

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// Options configure a Pusher.
type Options struct {
	Routes      []string // each is QUEUE=URL
	Secret      string   // whsec_ and a key in base64
	Concurrency int      // requests in flight for each queue

	ServerURL, WorkerToken string
}

// Pusher works on the queues that have an endpoint.
type Pusher struct {
	client    *queueflow.Client
	transport *http.Transport
	workers   []*queueflow.Worker
}

// New checks the options. It contacts neither the API nor the endpoints.
func New(opts Options) (*Pusher, error) {
	routes, err := parseRoutes(opts.Routes)
	if err != nil {
		return nil, err
	}
	key, err := parseSecret(opts.Secret)
	if err != nil {
		return nil, err
	}
	client, err := queueflow.New(queueflow.Options{URL: opts.ServerURL, WorkerToken: opts.WorkerToken})
	if err != nil {
		return nil, err
	}

	p := &Pusher{client: client, transport: newTransport(opts.Concurrency * len(routes))}
	for queue, target := range routes {
		worker := client.NewWorker(queue, queueflow.WorkerOptions{Concurrency: opts.Concurrency})
		queueflow.HandleOthers(worker, endpoint{target, key, p.transport}.deliver)
		p.workers = append(p.workers, worker)
	}
	return p, nil
}

func newTransport(connections int) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = connections, connections
	// Many servers hang up after 5 s, and a POST that crosses the hang-up would cost an attempt.
	t.IdleConnTimeout = 4 * time.Second
	t.MaxResponseHeaderBytes = 64 << 10
	return t
}

// Run pushes until ctx ends or the API refuses a worker, and then lets requests in flight finish.
func (p *Pusher) Run(ctx context.Context) error {
	defer p.client.Close()
	defer p.transport.CloseIdleConnections()
	group, ctx := errgroup.WithContext(ctx)
	for _, worker := range p.workers {
		group.Go(func() error { return worker.Run(ctx) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("pushing jobs: %w", err)
	}
	return nil
}
