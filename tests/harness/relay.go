package harness

import (
	"net"
	"net/url"
	"sync"
	"testing"
)

// Relay passes loopback connections on to addresses that may change, and breaks them on request.
type Relay struct {
	// Address stays the same for the relay's life.
	Address string

	listener          net.Listener
	mu                sync.Mutex
	targets           []string
	turn              int
	open              map[net.Conn]bool
	requests, replies Cutter
}

// A Cutter sees each chunk that goes one way. To end the connection it returns
// true, with the part of the chunk that is still delivered.
type Cutter func(chunk []byte) (delivered []byte, cut bool)

// NewRelay starts a relay that lasts as long as the test.
func NewRelay(t testing.TB, targets ...string) *Relay {
	t.Helper()
	r, err := OpenRelay(targets...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// OpenRelay starts a relay that lasts until it is closed.
func OpenRelay(targets ...string) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{Address: listener.Addr().String(), listener: listener, targets: targets, open: map[net.Conn]bool{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.join(client)
		}
	}()
	return r, nil
}

// Close ends the relay and its connections.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Drop()
}

// AddressOf returns the host and port of a well-formed URL.
func AddressOf(rawURL string) string {
	u, _ := url.Parse(rawURL)
	return u.Host
}

// Point has new connections take turns among the targets that accept them. With none, they are closed.
func (r *Relay) Point(targets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.targets = targets
}

// Cut sets what looks at the bytes to the targets, and at those from them. Either may be nil.
func (r *Relay) Cut(requests, replies Cutter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests, r.replies = requests, replies
}

// Drop closes every open connection.
func (r *Relay) Drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.open {
		_ = conn.Close()
	}
}

func (r *Relay) join(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	r.open[client] = true
	r.turn++
	targets, turn := r.targets, r.turn
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, client)
	}()

	for i := range targets {
		if server, err := net.Dial("tcp", targets[(turn+i)%len(targets)]); err == nil {
			go r.pass(client, server, &r.requests)
			r.pass(server, client, &r.replies)
			return
		}
	}
}

func (r *Relay) pass(from, to net.Conn, current *Cutter) {
	defer to.Close()
	defer from.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		r.mu.Lock()
		cutter := *current
		r.mu.Unlock()
		chunk, cut := buffer[:n], false
		if cutter != nil {
			if delivered, cutting := cutter(chunk); cutting {
				chunk, cut = delivered, true
			}
		}
		if _, err := to.Write(chunk); err != nil || cut {
			return
		}
	}
}
