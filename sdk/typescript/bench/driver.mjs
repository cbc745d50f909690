// Does the benchmarks' work through this SDK. tests/bench/driver.go is its contract.
import { createInterface } from "node:readline";

import { QueueFlow, wf } from "@queueflow/sdk";

const SINGLE_PRODUCERS = 64;
const BATCH_PRODUCERS = 2;
const BATCH_SIZE = 1000;
const STEPS_PER_FLOW = 4;
const body = "x".repeat(56);

const qf = new QueueFlow();
const stop = new AbortController();

const payloadOf = (n) => ({ n, to: "user@example.com", body });
const jobOf = (n) => ({ task: "noop", payload: payloadOf(n) });

function flowOf(n) {
  const payload = payloadOf(n);
  return wf("flow")
    .step("a", "noop", { payload })
    .step("b", "noop", { payload })
    .step("c", "noop", { payload })
    .step("parent", "noop", { payload, after: ["a", "b", "c"] });
}

/** Calls `produce` for 0 to count - 1, so many at a time. */
function inParallel(width, count, produce) {
  let taken = 0;
  const producer = async () => {
    while (taken < count) await produce(taken++);
  };
  return Promise.all(Array.from({ length: width }, producer));
}

/** Starts a worker, and resolves once its handler has run that often. */
function work(jobs) {
  return new Promise((resolve) => {
    let handled = 0;
    const noop = async () => {
      if (++handled === jobs) resolve();
    };
    const concurrency = Number(process.env.BENCH_CONCURRENCY);
    const prefetch = Number(process.env.BENCH_PREFETCH);
    qf.worker.run("default", { noop }, { concurrency, prefetch, signal: stop.signal }).then(() => {
      if (handled !== jobs) throw new Error(`the handler ran ${handled} times for ${jobs} jobs`);
    });
  });
}

const orders = {
  enqueue: (count) => inParallel(SINGLE_PRODUCERS, count, (n) => qf.jobs.enqueue(jobOf(n))),
  batch: (count) =>
    inParallel(BATCH_PRODUCERS, Math.ceil(count / BATCH_SIZE), (batch) => {
      const first = batch * BATCH_SIZE;
      const length = Math.min(BATCH_SIZE, count - first);
      return qf.jobs.createBatch(Array.from({ length }, (_, i) => jobOf(first + i)));
    }),
  work,
  flow: (count) =>
    Promise.all([
      work(count * STEPS_PER_FLOW),
      inParallel(SINGLE_PRODUCERS, count, (n) => qf.workflows.start(flowOf(n))),
    ]),
};

console.log("ready");
for await (const line of createInterface({ input: process.stdin })) {
  const [order, count] = line.split(" ");
  await orders[order](Number(count));
  console.log("done");
}
stop.abort();
