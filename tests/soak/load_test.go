package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const (
	cronInterval = time.Second
	dedupeTerm   = time.Second
)

var limits = map[string]queueflow.QueueSettings{
	Concurrency:    {Concurrency: 4},
	Rate:           {Rate: queueflow.Rate{Limit: 10, PerSecs: 0.2}},
	KeyConcurrency: {KeyConcurrency: 2},
	KeyRate:        {KeyRate: queueflow.Rate{Limit: 3, PerSecs: 0.2}},
	FIFO:           {FIFO: queueflow.FIFOSkip},
}

// load is the producers, and their own record of what they asked for and were told.
type load struct {
	*fleet
	ctx context.Context

	mu sync.Mutex
	promises
}

// A stream is one producer: a step that it repeats, with a name that no other step has.
type stream struct {
	name  string
	pause time.Duration
	step  func(l *load, random *rand.Rand, ref string)
}

var streams = []stream{
	{"keyed", 50 * time.Millisecond, (*load).keyed},
	{"unkeyed", 100 * time.Millisecond, (*load).unkeyed},
	{"cancelled", 200 * time.Millisecond, (*load).cancelled},
	{"workflow", 200 * time.Millisecond, func(l *load, _ *rand.Rand, ref string) { l.workflow(ref) }},
	deduplicated("unique", queueflow.Unique("unique")),
	deduplicated("throttle", queueflow.Throttle("throttle", dedupeTerm)),
	deduplicated("debounce", queueflow.Debounce("debounce", dedupeTerm)),
	burst(Concurrency), burst(Rate), burst(KeyConcurrency), burst(KeyRate), burst(FIFO),
}

// insist repeats a call until it is answered, and reports whether it succeeded.
func insist[T any](l *load, call func() (T, error)) (answer T, ok bool) {
	for l.ctx.Err() == nil {
		answer, err := call()
		if !errors.Is(err, queueflow.ErrUnavailable) {
			if err != nil && l.ctx.Err() == nil {
				l.t.Errorf("a producer was refused: %v", err)
			}
			return answer, err == nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return answer, false
}

func (l *load) record(note func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	note()
}

// spec leaves so many retries that no run of faults can use them up.
func spec(queue string, order Order) queueflow.JobSpec {
	return queueflow.JobSpec{Task: "work", Queue: queue, Payload: order, MaxRetries: new(100), RetryDelay: new(time.Duration)}
}

// draw makes n jobs, of which about one in rarity each is retried, dies, has a follow-up or is delayed.
func draw(random *rand.Rand, queue, ref string, n, rarity, millis int) (specs []queueflow.JobSpec) {
	for i := range n {
		order, delay := Order{Ref: fmt.Sprint(ref, ".", i), Millis: millis}, false
		switch random.IntN(rarity) {
		case 0:
			order.Failures = 1 + random.IntN(2)
		case 1:
			order.Doomed = true
		case 2:
			order.FollowUp = true
		case 3:
			delay = true
		}
		job := spec(queue, order)
		if job.Priority = random.Int32N(3); delay {
			job.RunAt = time.Now().Add(300 * time.Millisecond)
		}
		specs = append(specs, job)
	}
	return specs
}

// makePlain lets the jobs be stored in bundles, and most of them complete there.
func makePlain(specs []queueflow.JobSpec) {
	for i := range specs {
		order := specs[i].Payload.(Order)
		order.Silent = i%16 > 0
		specs[i] = spec(specs[i].Queue, order)
	}
}

// noteCreate records a call; ids is empty if it was never answered.
func (l *load) noteCreate(sent time.Time, specs []queueflow.JobSpec, ids []string) {
	c := create{sent: sent, ids: ids}
	for _, s := range specs {
		c.orders = append(c.orders, s.Payload.(Order))
	}
	l.record(func() { l.creates = append(l.creates, c) })
}

func (l *load) batch(key string, specs []queueflow.JobSpec) {
	sent := time.Now()
	ids, _ := insist(l, func() ([]string, error) { return l.client.Jobs.EnqueueBatchOnce(l.ctx, key, specs) })
	l.noteCreate(sent, specs, ids)
}

func (l *load) single(job queueflow.JobSpec) (id string, ok bool) {
	sent := time.Now()
	job.IdempotencyKey = job.Payload.(Order).Ref
	if id, ok = insist(l, func() (string, error) { return l.client.Jobs.Enqueue(l.ctx, job) }); ok {
		l.noteCreate(sent, []queueflow.JobSpec{job}, []string{id})
	}
	return id, ok
}

// keyed sends one job three times, two of them at once. It is slow enough that every worker always holds some.
func (l *load) keyed(random *rand.Rand, ref string) {
	job := draw(random, Mixed, ref, 1, 10, 300)[0]
	var racers sync.WaitGroup
	racers.Go(func() { l.single(job) })
	l.single(job)
	racers.Wait()
	l.single(job)
}

// unkeyed sends a batch once only, whatever comes of it.
func (l *load) unkeyed(random *rand.Rand, ref string) {
	sent, specs := time.Now(), draw(random, Mixed, ref, 5, 10, 0)
	ids, err := l.client.Jobs.EnqueueBatch(l.ctx, specs)
	if err != nil && !errors.Is(err, queueflow.ErrUnavailable) && l.ctx.Err() == nil {
		l.t.Errorf("a batch was refused: %v", err)
	}
	l.noteCreate(sent, specs, ids)
}

// cancelled races a cancel against the job's run.
func (l *load) cancelled(random *rand.Rand, ref string) {
	if id, ok := l.single(spec(Mixed, Order{Ref: ref, Millis: 20})); ok {
		pause(random, 0, 40*time.Millisecond)
		err := l.client.Jobs.Cancel(l.ctx, id)
		l.record(func() { l.cancels[id] = err == nil })
	}
}

func deduplicated(name string, dedupe queueflow.Dedupe) stream {
	return stream{name, 150 * time.Millisecond, func(l *load, _ *rand.Rand, ref string) {
		job := spec(Mixed, Order{Ref: ref, Dedupe: name, Millis: 300})
		job.Dedupe = dedupe
		l.single(job)
	}}
}

// burst sends more at once than the queue's limit lets through.
func burst(queue string) stream {
	return stream{queue, time.Second, func(l *load, random *rand.Rand, ref string) {
		specs := draw(random, queue, ref, 16, 20, 20)
		for i := range specs {
			specs[i].Key = fmt.Sprint("key-", random.IntN(3))
		}
		l.batch(ref, specs)
	}}
}

func (l *load) workflow(key string) (id string) {
	step := func(name string) queueflow.StepSpec { return queueflow.TaskStep(name, spec(Flows, Order{})) }
	flow := queueflow.WorkflowSpec{Name: key, IdempotencyKey: key, Steps: []queueflow.StepSpec{
		step("split"), step("each").After("split").FanOut(queueflow.FanOut{Path: "split.items"}), step("join").After("each"),
	}}
	id, ok := insist(l, func() (string, error) { return l.client.Workflows.Create(l.ctx, flow) })
	if ok {
		l.record(func() { l.workflows[id] = true })
	}
	return id
}
