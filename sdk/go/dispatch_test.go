package queueflow

import (
	"context"
	"testing"
	"time"
)

func TestOutcomesTooLargeForOneRequestShareOneReportDelay(t *testing.T) {
	client, err := New(Options{URL: "http://127.0.0.1:1", WorkerToken: "unused"})
	if err != nil {
		t.Fatal(err)
	}
	over, cancel := context.WithCancel(t.Context())
	cancel() // so that nothing is sent
	c := &coordinator{
		Worker:   client.NewWorker("mail", WorkerOptions{ReportDelay: time.Second}),
		capacity: 1, callCtx: over, landed: make(chan *flight), delayOver: true,
	}
	const jobs = 2
	for range jobs {
		c.outbox = append(c.outbox, &heldJob{outcome: Report{Action: ActionComplete, Result: make([]byte, maxResultBytes)}})
	}

	c.sendReports()
	if len(c.outbox) > 0 || c.delayOver {
		t.Errorf("%d outcomes wait again, and the delay is over for later ones: %v", len(c.outbox), c.delayOver)
	}
	for range c.inFlight[reportLane] {
		<-c.landed
	}
}
