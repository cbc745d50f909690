package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"
)

// stopTimeout is how long requests in flight get to finish.
const stopTimeout = 30 * time.Second

// port is a listening socket.
type port struct {
	listener net.Listener
	url      string // by which this machine reaches it
}

func listen(host string, number uint16, flag string) (*port, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(int(number))))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with %s", err, flag)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return &port{listener, "http://" + address.String()}, nil
}

func (p *port) close() {
	if p != nil {
		_ = p.listener.Close() // a server that has stopped has closed it already
	}
}

// serve answers requests until stop is called, which waits for those in flight.
func (p *port) serve(handler http.Handler, fail func(error)) (stop func()) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
			fail(err)
		}
	}()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		if err := server.Shutdown(ctx); err != nil {
			slog.Warn("closing connections that are still busy", "error", errors.Join(err, server.Close()))
		}
	}
}
