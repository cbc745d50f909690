// What is peculiar to this SDK's worker. tests/conformance checks the behaviour that all workers share.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { AbortError, BadRequestError, ConflictError, extrasOf, ForbiddenError } from "@queueflow/sdk";

import { eventually, PATIENCE, setUp, startProxy, work } from "./fixture.mjs";

test("anything can be returned or thrown", async (t) => {
  const { qf, queue } = setUp();
  const raise = (thrown) => () => Promise.reject(thrown);
  const cases = {
    date: [() => new Date(0), { value: "1970-01-01T00:00:00.000Z" }],
    function: [() => () => 1, {}],
    bigint: [() => ({ n: 1n }), /^the result cannot be encoded/, 1],
    marked: [raise({ retryable: false, message: "bad card" }), /^bad card$/, 1],
    string: [raise("plain"), /^plain$/, 2],
    nothing: [raise(undefined), /^undefined$/, 2],
    blank: [raise(new RangeError("")), /^RangeError$/, 2],
    bare: [raise(Object.create(null)), /null prototype/, 2],
    surrogate: [raise(new Error("a\ud800")), /^a\ufffd$/, 2],
  };
  work(t, qf, queue, Object.fromEntries(Object.entries(cases).map(([task, [handler]]) => [task, handler])));
  for (const [task, [, expected, deliveries]] of Object.entries(cases)) {
    const job = await qf.jobs.waitFor(
      await qf.jobs.enqueue({ task, queue, maxRetries: 1, retryDelaySecs: 0 }),
      PATIENCE,
    );
    if (deliveries) assert.match(job.error_message, expected);
    else assert.deepEqual(job.result, expected);
    assert.equal(job.delivery_count, deliveries ?? 1, task);
  }
});

test("the fallback gets other tasks, and a follow-up joins its job's trace", async (t) => {
  const { qf, queue } = setUp();
  const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
  const fallback = (job, ctx) => {
    ctx.log("%s is", job.task_name, { ok: true });
    ctx.followUp({ task: "next", queue: `${queue}-next` });
    return ctx.traceparent;
  };
  work(t, qf, queue, {}, { fallback });
  const { id, result } = await qf.jobs.waitFor(
    await qf.jobs.enqueue({ task: "toString", queue, traceparent }),
    PATIENCE,
  );
  assert.deepEqual(result, { value: traceparent });
  assert.deepEqual((await qf.jobs.attempts(id)).attempts[0].logs, ["toString is { ok: true }"]);
  assert.equal(extrasOf((await qf.jobs.list({ taskName: "next" })).jobs[0]).traceparent, traceparent);
});

test("a stop returns the jobs that it cut short, and hands them back", async (t) => {
  const { qf, queue } = setUp();
  const signals = [];
  const handlers = {
    sleeps: (_, { signal }) => (signals.push(signal), sleep(1e6, null, { signal })),
    wrapsUp: (_, { signal }) => (signals.push(signal), once(signal, "abort").then(() => "saved")),
  };
  const stop = work(t, qf, queue, handlers, { concurrency: 2, drainTimeoutMs: 0 });
  const { job_ids: ids } = await qf.jobs.createBatch(["sleeps", "wrapsUp"].map((task) => ({ task, queue })));
  await eventually(() => signals.length === 2);

  const { unfinished } = await stop();
  assert.deepEqual(
    unfinished.map((job) => job.id),
    [ids[0]],
  );
  assert(signals.every(({ reason }) => reason instanceof AbortError && reason.kind === "worker_stopped"));
  await eventually(async () => (await qf.jobs.get(ids[0])).delivery_count === 0);
  assert.deepEqual((await qf.jobs.waitFor(ids[1], PATIENCE)).result, { value: "saved" });
});

test("handlers that never wait still let the event loop turn", async (t) => {
  const { qf, queue } = setUp();
  await qf.jobs.createBatch(Array(5).fill({ task: "block", queue }));
  const trace = [];
  const block = () => {
    trace.push("job");
    setImmediate(() => trace.push("turn"));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  };
  work(t, qf, queue, { block }, { prefetch: 10 });
  await eventually(() => trace.length === 10);
  assert(trace.indexOf("turn") < trace.lastIndexOf("job"), trace.join());
});

test("onError hears of an outage, and cannot break the worker", async (t) => {
  const proxy = await startProxy(t, ({ number, response }) => number === 1 && response.writeHead(500).end());
  const { qf, queue } = setUp();
  const logged = t.mock.method(console, "error", () => {});
  const onError = (error) => assert.fail(`heard of ${error.status}`);
  const stop = work(t, setUp({ baseUrl: proxy.url }).qf, queue, { t: () => {} }, { onError });
  assert.equal((await qf.jobs.waitFor(await qf.jobs.enqueue({ task: "t", queue }), PATIENCE)).status, "completed");
  assert.equal(logged.mock.calls[0].arguments[0].message, "heard of 500");
  await stop();
});

test("run rejects what it cannot work with", async () => {
  const { qf, queue, token } = setUp();
  const handlers = { t: () => {} };
  await assert.rejects(setUp({ workerToken: token }).qf.worker.run(queue, handlers), ForbiddenError);
  await assert.rejects(qf.worker.run("two words", handlers), BadRequestError);
  await assert.rejects(qf.worker.run("", handlers), /the queue is missing/);
  await assert.rejects(qf.worker.run(queue, { t: undefined }), /"t" is not a function/);
  await assert.rejects(qf.worker.run(queue, handlers, { concurrency: 0 }), /concurrency must be/);
  await assert.rejects(qf.worker.run(queue, handlers, { leaseSecs: 30_000 }), /leaseSecs must be a number from 1 to/);
  await assert.rejects(qf.worker.run(queue, handlers, { lockDuration: 1 }), /no option "lockDuration"/);
  assert.deepEqual(await qf.worker.run(queue, handlers, { signal: AbortSignal.abort() }), { unfinished: [] });
});

test("a worker can be built from the single calls", async () => {
  const { qf, queue } = setUp();
  await qf.jobs.createBatch(Array(3).fill({ task: "t", queue }));
  const [good, bad] = await qf.worker.lease(queue, { maxJobs: 2, leaseSecs: 600, waitSecs: 30 });
  assert(good.job.started_at instanceof Date);
  assert.equal(await qf.worker.heartbeat(good, 600), "running");
  await qf.worker.complete(good, { ok: true });
  await qf.worker.fail(bad, "broken", { retryable: false });
  await assert.rejects(qf.worker.complete(bad), ConflictError);
  assert.deepEqual((await qf.jobs.get(good.job.id)).result, { ok: true });
  assert.equal((await qf.dlq.list()).dead_letters[0].error_message, "broken");

  const [{ job, lease_token }] = (await qf.worker.exchange(queue, { max_jobs: 5 })).jobs;
  const { reports } = await qf.worker.exchange(queue, {
    reports: [{ job_id: job.id, lease_token, action: "complete" }],
  });
  assert.deepEqual(reports, [{ job_id: job.id, code: 204 }]);
  await assert.rejects(qf.worker.lease(queue, { waitSecs: 30, signal: AbortSignal.timeout(20) }), AbortError);
});
