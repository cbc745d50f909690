package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

const (
	image         = "postgres:17-alpine"
	containerPort = "5432/tcp"
	dockerTimeout = 2 * time.Second
)

// dockerAnswers probes in a goroutine because testcontainers' search for an
// engine has no timeout, and panics on some machines that have none.
func dockerAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, dockerTimeout)
	defer cancel()
	answer := make(chan bool, 1)
	go func() {
		defer close(answer)
		defer func() { _ = recover() }()
		provider, err := testcontainers.NewDockerProvider()
		answer <- err == nil && provider.Health(ctx) == nil
	}()
	select {
	case ok := <-answer:
		return ok
	case <-ctx.Done():
		return false
	}
}

func startContainer(ctx context.Context) (server, error) {
	password := rand.Text()
	command := []string{"postgres"}
	for name, value := range settings {
		command = append(command, "-c", name+"="+value)
	}
	container, err := testcontainers.Run(ctx, image,
		testcontainers.WithCmd(command...),
		testcontainers.WithEnv(map[string]string{"POSTGRES_PASSWORD": password}),
		testcontainers.WithExposedPorts(containerPort),
		testcontainers.WithWaitStrategy(
			// The image starts PostgreSQL once to set it up, and again to serve.
			wait.ForLog("ready to accept connections").WithOccurrence(2),
			wait.ForListeningPort(containerPort),
		),
	)
	stop := func() error { return testcontainers.TerminateContainer(container) }
	if err != nil {
		return server{}, errors.Join(err, stop())
	}
	address, err := container.PortEndpoint(ctx, containerPort, "")
	if err != nil {
		return server{}, errors.Join(err, stop())
	}
	return server{url: fmt.Sprintf("postgres://postgres:%s@%s/postgres?sslmode=disable", password, address), stop: stop}, nil
}
