import assert from "node:assert/strict";
import { test } from "node:test";

import { AbortError, BadRequestError, ConflictError, extrasOf, NotFoundError, TimeoutError } from "@queueflow/sdk";

import { collect, PATIENCE, setUp, startProxy, TOMORROW, work } from "./fixture.mjs";

const TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

test("every option reaches the job, and only the record's own times become Dates", async () => {
  const { qf, queue } = setUp({ traceparent: () => TRACE });
  const payload = { created_at: "2030-01-30T12:00:00Z", nested: { until: "then" }, text: "é\u0000😀" };
  const startBy = new Date(+TOMORROW + 1000);
  const job = await qf.jobs.create({
    task: "resize",
    payload,
    queue,
    priority: -4,
    maxRetries: 0,
    retryBackoff: "linear",
    retryDelaySecs: 2,
    retryMaxDelaySecs: 9,
    jitterFactor: 0,
    timeout: 7,
    enforceTimeout: true,
    runAt: TOMORROW.toISOString(),
    startBy,
    idempotencyKey: "clé:1",
    key: "k",
    tags: ["a"],
    dedupe: { key: "d" },
    metadata: { at: "noon" },
  });

  assert.deepEqual(job.config, {
    priority: -4,
    max_retries: 0,
    retry_backoff: "linear",
    retry_delay_secs: 2,
    retry_max_delay_secs: 9,
    jitter_factor: 0,
    timeout_secs: 7,
  });
  assert.deepEqual([job.task_name, job.queue_name, job.idempotency_key], ["resize", queue, "clé:1"]);
  assert.deepEqual([job.payload, job.metadata.at, job.scheduled_at], [payload, "noon", TOMORROW]);
  const { start_by, dedupe, ...extras } = extrasOf(job);
  assert.deepEqual([new Date(start_by), dedupe.key], [startBy, "d"]);
  assert.deepEqual(extras, { key: "k", tags: ["a"], enforce_timeout: true, traceparent: TRACE });
});

test("input that would be misread is refused, and creates and cancels nothing", async () => {
  const { qf, queue } = setUp();
  const circular = {};
  circular.self = circular;
  for (const [options, message] of [
    [{ delay: 5000 }, /no option "delay"/],
    [{ runAt: new Date("soon") }, /runAt must be a valid Date/],
    [{ runAt: 5000 }, /runAt must be a valid Date/],
    [{ runAt: "60" }, /runAt must be a valid Date/],
    [{ runAt: "in 5" }, /runAt must be a valid Date/],
    [{ runAt: "01/02/2030" }, /runAt must be a valid Date/],
    [{ runAt: false }, /runAt must be a valid Date/],
    [{ payload: { id: 2n ** 60n } }, /cannot be encoded as JSON/],
    [{ maxRetries: NaN }, /maxRetries must be a finite number/],
    [{ payload: circular }, /cannot be encoded/],
    [{ payload: { text: "é".repeat(1.1e6) } }, /over the limit/],
  ]) {
    await assert.rejects(qf.jobs.enqueue({ task: "t", queue, ...options }), { name: "InvalidInputError", message });
  }
  const id = await qf.jobs.enqueue({ task: "t", queue });
  await assert.rejects(qf.jobs.cancelMany({ task: "other" }), BadRequestError);
  await assert.rejects(qf.jobs.cancelMany({ createdBefore: new Date(NaN) }), /createdBefore must be a valid Date/);
  await assert.rejects(qf.jobs.get(""), /the id is missing/);
  assert.deepEqual(
    (await qf.jobs.list()).jobs.map((job) => [job.id, job.status]),
    [[id, "pending"]],
  );
});

test("lists filter, count and page", async () => {
  const { qf, queue } = setUp();
  const inputs = Array.from({ length: 5 }, (_, i) => ({ task: i < 3 ? "a b&c" : "other", queue, tags: ["x"] }));
  const { job_ids } = await qf.jobs.createBatch(inputs);

  const page = await qf.jobs.list({ taskName: "a b&c", status: "pending", queue, limit: 2, includeTotal: true });
  assert.deepEqual([page.jobs.length, page.total, page.has_more], [2, 3, true]);
  const all = await collect(
    qf.jobs.iterate({ tag: "x", limit: 2, orderBy: "created_at ASC", createdBefore: TOMORROW }),
  );
  assert.deepEqual(
    all.map((job) => job.id),
    job_ids,
  );
  assert.deepEqual((await qf.jobs.list({ createdAfter: TOMORROW })).jobs, []);
});

test("a delayed job is explained, promoted, cancelled and deleted", async () => {
  const { qf, queue } = setUp();
  const id = await qf.jobs.enqueue({ task: "t", queue, runAt: TOMORROW });
  const { reason, until } = await qf.jobs.explain(id);
  assert.deepEqual([reason, until], ["scheduled", TOMORROW]);

  await qf.jobs.promote(id);
  assert((await qf.jobs.get(id)).scheduled_at < TOMORROW);
  await assert.rejects(qf.jobs.delete(id), ConflictError);
  await qf.jobs.cancel(id);
  await qf.jobs.delete(id);
  await assert.rejects(qf.jobs.get(id), NotFoundError);

  await qf.jobs.createBatch([1, 2, 3].map(() => ({ task: "t", queue })));
  assert.equal(await qf.jobs.cancelMany({ queue, taskName: "t", limit: 2 }), 2);
  assert.equal(await qf.jobs.deleteMany({ queue, status: "cancelled" }), 2);
});

test("waitFor long-polls, and resolves with a failed job", async (t) => {
  const proxy = await startProxy(t);
  const { qf } = setUp({ leaseUrl: proxy.url });
  const id = await qf.jobs.enqueue({ task: "fail", maxRetries: 0, runAt: new Date(Date.now() + 300) });
  assert.equal((await qf.jobs.waitFor(id, { ...PATIENCE, intervalMs: 1 })).status, "failed");
  assert.match(proxy.requests[0].url, /\/wait\?wait_secs=20$/);
  assert(proxy.requests.length <= PATIENCE.timeoutMs / 20_000);
  assert.equal((await qf.jobs.waitFor(id, { timeoutMs: 0 })).status, "failed");
});

test("waitFor ends at its timeout or its signal", async () => {
  const { qf, queue } = setUp();
  const id = await qf.jobs.enqueue({ task: "t", queue });
  for (const timeoutMs of [0, 30]) {
    await assert.rejects(
      qf.jobs.waitFor(id, { timeoutMs }),
      (error) => error instanceof TimeoutError && error.id === id,
    );
  }
  await assert.rejects(qf.jobs.waitFor(id, { timeoutMs: Infinity, signal: AbortSignal.timeout(30) }), AbortError);
  await assert.rejects(qf.jobs.waitFor(id, { signal: AbortSignal.abort() }), AbortError);
});

test("dead letters are listed, grouped, replayed and deleted", async (t) => {
  const { qf, queue } = setUp();
  const stop = work(t, qf, queue, {});
  const { job_ids } = await qf.jobs.createBatch([1, 2, 3].map(() => ({ task: "constructor", queue })));
  for (const id of job_ids) await qf.jobs.waitFor(id, PATIENCE);
  await stop();

  const [first, second, third] = await collect(qf.dlq.iterate({ queue, reason: "handler_not_found", limit: 2 }));
  assert.deepEqual(await qf.dlq.get(first.id), first);
  const [group] = (await qf.dlq.groups({ errorContains: "no handler" })).groups;
  assert.deepEqual([group.task_name, group.count, group.newest_at], ["constructor", 3, first.created_at]);

  assert.equal((await qf.jobs.get(await qf.dlq.replay(first.id))).status, "pending");
  await assert.rejects(qf.dlq.replay(first.id), ConflictError);
  await qf.dlq.delete(second.id);
  const { replayed, results } = await qf.dlq.replayMany({ taskName: "constructor", spreadSecs: 10 });
  assert.deepEqual([replayed, results[0].dead_letter_id], [1, third.id]);
  assert.deepEqual((await qf.dlq.list({ replayed: false })).dead_letters, []);
});
