package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// drainQueues drains many queues at once, each by a worker of its own.
func (t *trial) drainQueues(ctx context.Context) (measurement, error) {
	return t.drainBeside(ctx, func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.Queue = t.queueOf(n)
		return job
	}, 0)
}

// drainPriorities gives each job a priority of its own, in no order.
func (t *trial) drainPriorities(ctx context.Context) (measurement, error) {
	const largePrime = 1_000_000_007
	return t.drainBeside(ctx, func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.Priority = int32(n * largePrime % t.jobs)
		return job
	}, 0)
}

// drainTenants drains one queue that many tenants have filled equally.
func (t *trial) drainTenants(ctx context.Context) (m measurement, err error) {
	for n := range t.settings.Tenants {
		claims := jwt.RegisteredClaims{Subject: fmt.Sprint("tenant-", n), ExpiresAt: jwt.NewNumericDate(time.Now().Add(runLimit))}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(harness.JWTSecret))
		if err != nil {
			return m, err
		}
		tenant, err := t.connect(token)
		if err != nil {
			return m, err
		}
		if err := load(ctx, tenant, (t.jobs+n)/t.settings.Tenants, newJob); err != nil {
			return m, err
		}
		tenant.Close()
	}
	allCompleted := func(queueflow.Stats) bool {
		err = t.awaitSQL(ctx, "SELECT sum(completed) >= $1 FROM queueflow.totals", t.jobs)
		return true
	}
	m, workErr := t.workOff(ctx, t.jobs, loaded, allCompleted)
	return m, errors.Join(workErr, err, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs}))
}

// drainFailing has every fifth job fail, be retried at once, and fail for good.
func (t *trial) drainFailing(ctx context.Context) (m measurement, err error) {
	const oneIn = 5
	t.judge = func(p payload) error {
		if (p.N+1)%oneIn == 0 {
			return errors.New("the upstream answered with status 503")
		}
		return nil
	}
	if err := load(ctx, t.client, t.jobs, func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.MaxRetries, job.RetryDelay = new(1), new(time.Duration)
		return job
	}); err != nil {
		return m, err
	}
	failing := t.jobs / oneIn
	allEnded := func(stats queueflow.Stats) bool { return stats.JobsCompleted+stats.JobsDeadLettered >= t.jobs }
	if m, err = t.workOff(ctx, t.jobs+failing, loaded, allEnded); err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: t.jobs - failing, queueflow.StatusFailed: failing})
}
