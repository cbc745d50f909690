package main

import (
	"math"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"
)

// stopwatch measures a trial's throughput, and the CPU time that went into it.
// A figure that the system will not give is left out of the result.
type stopwatch struct {
	trial                *trial
	client, server, idle float64 // CPU seconds at the start
	start                time.Time
}

func (t *trial) startStopwatch() stopwatch {
	return stopwatch{
		trial:  t,
		client: cpuSeconds(t.clientPID),
		server: cpuSeconds(t.server.PID()),
		idle:   idleSeconds(),
		start:  time.Now(),
	}
}

func (s stopwatch) stop() measurement {
	seconds := time.Since(s.start).Seconds()
	m := measurement{
		Value:       math.Round(float64(s.trial.jobs) / seconds),
		Unit:        "jobs/s",
		Seconds:     hundredths(seconds),
		ClientCores: hundredths((cpuSeconds(s.trial.clientPID) - s.client) / seconds),
		ServerCores: hundredths((cpuSeconds(s.trial.server.PID()) - s.server) / seconds),
	}
	if s.idle > 0 {
		m.MachineCores = hundredths(float64(runtime.NumCPU()) - (idleSeconds()-s.idle)/seconds)
	}
	return m
}

// rate times fn, which gets through all of the trial's jobs.
func (t *trial) rate(fn func() error) (measurement, error) {
	watch := t.startStopwatch()
	err := fn()
	return watch.stop(), err
}

func cpuSeconds(pid int) float64 {
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	if err != nil {
		return 0
	}
	return times.User + times.System
}

func idleSeconds() float64 {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return 0
	}
	return times[0].Idle
}
