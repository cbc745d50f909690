// The conformance suite's worker for this SDK. tests/conformance/doc.go is its contract.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { NonRetryableError, QueueFlow, RetryAfterError, SnoozeError, UnreportedJobsError } from "@queueflow/sdk";

const INTERRUPTIONS = { cancelled: "cancelled", lease_lost: "lost", worker_stopped: "stopped", timed_out: "timeout" };

async function hold({ id, payload }, { signal }) {
  console.log("started", id);
  while (!existsSync(payload.gate)) {
    if (signal.aborted && !payload.stubborn) {
      console.log("interrupted", id, INTERRUPTIONS[signal.reason.kind]);
      throw signal.reason;
    }
    await sleep(20);
  }
}

const handlers = {
  return: ({ payload }) => payload.value,
  large: ({ payload }) => ({ text: "x".repeat(payload.bytes) }),
  fail({ payload }, { log }) {
    log("failing");
    const message = payload.message.repeat(payload.times);
    if (payload.permanent) throw new NonRetryableError(message);
    throw payload.retry_after === undefined ? new Error(message) : new RetryAfterError(message, payload.retry_after);
  },
  panic({ payload }) {
    throw { complaint: payload.message };
  },
  snooze({ payload }) {
    throw new SnoozeError(payload.secs);
  },
  hold,
  async note(job, ctx) {
    for (const line of job.payload.lines) ctx.log(line);
    ctx.progress(job.payload.progress);
    await hold(job, ctx);
    ctx.log("last");
    ctx.progress("done");
  },
  follow({ payload: { queue, payloads, fail } }, { followUp }) {
    for (const payload of payloads) followUp({ task: "next", queue, payload });
    if (fail) throw new Error("told to fail");
  },
};

const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());

const { env } = process;
await new QueueFlow().worker.run(env.WORKER_QUEUE, handlers, {
  concurrency: Number(env.WORKER_CONCURRENCY),
  prefetch: Number(env.WORKER_PREFETCH),
  leaseSecs: Number(env.WORKER_LEASE_SECS),
  drainTimeoutMs: Number(env.WORKER_DRAIN_SECS) * 1000,
  unknownTaskDelaySecs: Number(env.WORKER_UNKNOWN_TASK_SECS),
  signal: stop.signal,
  onError(error) {
    console.error(error.message);
    if (error instanceof UnreportedJobsError) process.exitCode = 1;
  },
});
process.exit(); // A stubborn handler would keep us alive.
