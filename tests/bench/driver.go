package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// driver is a program that does a workload's part in another language's SDK.
//
// It finds the server and the tokens in the SDK's usual variables, and its
// worker's options in BENCH_CONCURRENCY and BENCH_PREFETCH. It prints "ready",
// then takes one order for each line of its input, and prints "done" after each:
//
//	enqueue N  Creates N jobs, one a call, from 64 producers.
//	batch N    Creates N jobs, 1000 a call, from 2 producers.
//	work N     Starts a worker, and is done when its handler has run N times.
//	flow N     Starts a worker, creates N flows from 64 producers, and is done
//	           when its handler has run for all their steps.
//
// Jobs and flows are those of [newJob] and [newFlow]. When its input ends it stops
// its worker and exits, with a status other than 0 if the handler ran too often.
type driver struct {
	cmd     *exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Scanner
}

// builder builds a language's driver if need be, and returns the command that runs it.
type builder func(context.Context) (command []string, err error)

// driven is the measure of a workload that has a driver.
type driven func(*trial, context.Context, *driver) (measurement, error)

func (measure driven) by(build builder) func(*trial, context.Context) (measurement, error) {
	return func(t *trial, ctx context.Context) (m measurement, err error) {
		command, err := build(ctx)
		if err != nil {
			return m, err
		}
		d, err := t.startDriver(ctx, command)
		if err != nil {
			return m, err
		}
		defer func() { err = errors.Join(err, d.stop()) }()
		if err := d.expect("ready"); err != nil {
			return m, err
		}
		t.clientPID = d.cmd.Process.Pid
		return measure(t, ctx, d)
	}
}

func (t *trial) startDriver(ctx context.Context, command []string) (*driver, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	cmd.Env = append(harness.BareCommand(command[0]).Env,
		"QUEUEFLOW_SERVER_URL="+t.server.URL,
		"QUEUEFLOW_TOKEN="+harness.AcmeToken,
		"QUEUEFLOW_WORKER_TOKEN="+harness.WorkerToken,
		fmt.Sprint("BENCH_CONCURRENCY=", t.settings.Concurrency),
		fmt.Sprint("BENCH_PREFETCH=", t.settings.Prefetch),
	)
	orders, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &driver{cmd, orders, bufio.NewScanner(answers)}, cmd.Start()
}

func (d *driver) do(order string, count int) error {
	if _, err := fmt.Fprintln(d.orders, order, count); err != nil {
		return err
	}
	return d.expect("done")
}

func (d *driver) expect(answer string) error {
	if !d.answers.Scan() || d.answers.Text() != answer {
		return fmt.Errorf("the driver printed %q, want %q", d.answers.Text(), answer)
	}
	return nil
}

func (d *driver) stop() error {
	return errors.Join(d.orders.Close(), d.cmd.Wait())
}

func drivenEnqueue(order string) driven {
	return func(t *trial, ctx context.Context, d *driver) (measurement, error) {
		return t.timeEnqueue(ctx, func(count int) error { return d.do(order, count) })
	}
}

func drivenDrain(t *trial, ctx context.Context, d *driver) (m measurement, err error) {
	if err := load(ctx, t.client, t.jobs, newJob); err != nil {
		return m, err
	}
	if m, err = t.timeOrder(ctx, d, "work", jobsCompleted(t.jobs)); err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs})
}

func drivenFlow(t *trial, ctx context.Context, d *driver) (m measurement, err error) {
	if m, err = t.timeOrder(ctx, d, "flow", workflowsCompleted(t.jobs)); err != nil {
		return m, err
	}
	m.Unit = "flows/s"
	return m, t.verifyWorkflows(ctx, t.jobs, t.jobs*len(newFlow(0).Steps))
}

// timeOrder times an order until the store reaches the goal.
func (t *trial) timeOrder(ctx context.Context, d *driver, order string, reached goal) (measurement, error) {
	return t.rate(func() error {
		if err := d.do(order, t.jobs); err != nil {
			return err
		}
		return t.await(ctx, reached)
	})
}
