package wire

import (
	"context"
	"flag"
	"net/http/httptrace"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Eventually calls done until it reports true, or ends the test after
// several times [Patience].
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * Patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Race runs n calls of f at once and returns their results by index.
func Race[T any](n int, f func(i int) T) []T {
	results := make([]T, n)
	start := make(chan struct{})
	var racers sync.WaitGroup
	for i := range n {
		racers.Go(func() {
			<-start
			results[i] = f(i)
		})
	}
	close(start)
	racers.Wait()
	return results
}

// Map returns f of every item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// settle is how long [Begin] gives a call to get from reading its request to
// waiting, which no client can observe. It only chooses the interleaving that
// a test is most likely to see; the test must hold in the others too.
const settle = 150 * time.Millisecond

// Call is a call in progress.
type Call[T any] struct {
	// Reply waits for the call to end.
	Reply func() Reply[T]
	// HangUp closes the call's connection.
	HangUp func()
}

// Begin makes one call in the background and returns once the server has the
// request. It is for long polls.
func Begin[T any](c Client, call func(Client) Reply[T]) Call[T] {
	sent, markSent := context.WithCancel(context.Background())
	ctx, hangUp := context.WithCancel(c.context())
	c.ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { markSent() },
	})
	// The body is held back until a handler asks for it, so a request that has
	// been sent is one that is being served.
	c = c.With("Expect", "100-continue")

	reply := sync.OnceValue(func() Reply[T] {
		defer markSent()
		return call(c)
	})
	go reply()
	<-sent.Done()
	time.Sleep(settle)
	return Call[T]{Reply: reply, HangUp: hangUp}
}

// Overlap lets n tests run at once unless -parallel says otherwise. Black-box
// tests mostly wait, so one for each core is too few. Call it from TestMain.
func Overlap(n int) {
	if err := flag.Set("test.parallel", strconv.Itoa(n)); err != nil {
		panic(err)
	}
}
