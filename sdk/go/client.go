package queueflow

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	defaultURL     = "http://localhost:8000"
	defaultTimeout = 30 * time.Second
	defaultRetries = 3
)

// Options configures a [Client]. Every field is optional.
type Options struct {
	// URL is the server's address. It defaults to $QUEUEFLOW_SERVER_URL, then
	// to http://localhost:8000.
	URL string

	// LeaseURL takes the long polls and EventsURL the event streams, where a
	// deployment has functions of their own for them. If URL is left unset, they
	// default to $QUEUEFLOW_LEASE_URL and $QUEUEFLOW_EVENTS_URL; then to URL.
	LeaseURL, EventsURL string

	// Token is a tenant's API key or JWT. It defaults to $QUEUEFLOW_TOKEN.
	Token string

	// WorkerToken is used by [Worker] and [Leases]. It defaults to
	// $QUEUEFLOW_WORKER_TOKEN.
	WorkerToken string

	// Timeout limits each request, not counting the time that it asks the
	// server to wait. It defaults to 30 seconds.
	Timeout time.Duration

	// Retries is how many times a call that is safe to repeat is resent after
	// [ErrUnavailable]. Nil means 3. A [Worker] resends until it is answered.
	Retries *int

	// HTTPClient replaces the client's own connection pool. Leave its Timeout
	// unset, or it will cut long polls and event streams short.
	HTTPClient *http.Client
}

// Client talks to a QueueFlow server. It is safe for concurrent use.
type Client struct {
	Jobs        *Jobs
	Workflows   *Workflows
	Cron        *Schedules
	DeadLetters *DeadLetters
	Queues      *Queues
	Leases      *Leases

	api *transport
}

// New returns a client. It checks the options but does not contact the server.
func New(opts Options) (*Client, error) {
	if opts.URL == "" {
		opts.URL = cmp.Or(os.Getenv("QUEUEFLOW_SERVER_URL"), defaultURL)
		opts.LeaseURL = cmp.Or(opts.LeaseURL, os.Getenv("QUEUEFLOW_LEASE_URL"))
		opts.EventsURL = cmp.Or(opts.EventsURL, os.Getenv("QUEUEFLOW_EVENTS_URL"))
	}
	for _, address := range []*string{&opts.URL, &opts.LeaseURL, &opts.EventsURL} {
		*address = strings.TrimRight(cmp.Or(*address, opts.URL), "/")
		if u, err := url.Parse(*address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return nil, invalidf("server URL %q must look like %s", *address, defaultURL)
		}
	}
	retries := *cmp.Or(opts.Retries, new(defaultRetries))
	if opts.Timeout < 0 || retries < 0 {
		return nil, invalidf("Timeout and Retries must not be negative")
	}

	tenant := transport{
		http:    opts.HTTPClient,
		baseURL: opts.URL, leaseURL: opts.LeaseURL, eventsURL: opts.EventsURL,
		token:   strings.TrimSpace(cmp.Or(opts.Token, os.Getenv("QUEUEFLOW_TOKEN"))),
		timeout: cmp.Or(opts.Timeout, defaultTimeout),
		retries: retries,
	}
	if tenant.http == nil {
		tenant.http = newHTTPClient()
	}
	worker := tenant
	worker.token = strings.TrimSpace(cmp.Or(opts.WorkerToken, os.Getenv("QUEUEFLOW_WORKER_TOKEN")))

	return &Client{
		Jobs:        &Jobs{api: &tenant, grouper: newGrouper(&tenant, "jobs")},
		Workflows:   &Workflows{api: &tenant, grouper: newGrouper(&tenant, "workflows")},
		Cron:        &Schedules{api: &tenant},
		DeadLetters: &DeadLetters{api: &tenant},
		Queues:      &Queues{api: &tenant},
		Leases:      &Leases{api: &worker},
		api:         &tenant,
	}, nil
}

// Close closes idle connections, which is all that an idle client holds.
func (c *Client) Close() {
	c.api.http.CloseIdleConnections()
}
