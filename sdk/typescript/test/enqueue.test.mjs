import assert from "node:assert/strict";
import { test } from "node:test";

import { BadRequestError, ConnectionError, PartialBatchError } from "@queueflow/sdk";

import { dropReply, setUp, startProxy } from "./fixture.mjs";

const jobsOf = (count, queue, extra) =>
  Array.from({ length: count }, (_, n) => ({ task: "t", queue, payload: { n, ...extra } }));
const stored = async (qf) => (await qf.jobs.list({ includeTotal: true })).total;

test("concurrent enqueues share requests, and a bad one fails alone", async (t) => {
  const proxy = await startProxy(t);
  const { qf, queue } = setUp({ baseUrl: proxy.url });
  const inputs = jobsOf(2500, queue);
  inputs[7].maxRetries = -1;
  const answers = await Promise.allSettled(inputs.map((input) => qf.jobs.enqueue(input)));

  assert.equal(proxy.requests.length, 3);
  assert(answers[7].reason instanceof BadRequestError);
  assert.match(answers[7].reason.message, /max_retries/);
  assert.equal(await stored(qf), 2499);
  for (const n of [0, 8, 1000, 2499]) assert.deepEqual((await qf.jobs.get(answers[n].value)).payload, { n });
});

test("callers who are answered together come back in one request", async (t) => {
  const proxy = await startProxy(t);
  const { qf, queue } = setUp({ baseUrl: proxy.url });
  const produce = async () => {
    for (const input of jobsOf(3, queue)) await qf.jobs.enqueue(input);
  };
  await Promise.all(Array.from({ length: 10 }, produce));
  assert.deepEqual(
    proxy.requests.map(({ body }) => JSON.parse(body).jobs.length),
    [10, 10, 10],
  );
});

test("a group is split by bytes, and halved if a proxy refuses it", async (t) => {
  const proxy = await startProxy(t, ({ body, response }) => body.length > 500_000 && response.writeHead(413).end());
  const { qf, queue } = setUp({ baseUrl: proxy.url });
  const inputs = [...jobsOf(8, queue, { text: "€".repeat(200_000) }), ...jobsOf(1, queue, { text: "x".repeat(6e5) })];
  const answers = await Promise.allSettled(inputs.map((input) => qf.jobs.enqueue(input)));

  assert.deepEqual(
    answers.map(({ reason }) => reason?.status),
    [...Array(8), 413],
  );
  assert(proxy.requests.every(({ body }) => Buffer.byteLength(body) <= 2 << 20));
  assert.equal(await stored(qf), 8);
});

test("a payload is taken as it was at the call", async () => {
  const { qf, queue } = setUp();
  const [input] = jobsOf(1, queue);
  const created = qf.jobs.create(input);
  input.payload.n = 1;
  assert.deepEqual((await created).payload, { n: 0 });
});

test("after a lost reply, only a job with a key is sent again", async (t) => {
  const proxy = await startProxy(t, (request) => request.number === 1 && dropReply(request));
  const { qf, queue } = setUp({ baseUrl: proxy.url });
  const [keyed, plain] = await Promise.allSettled([
    qf.jobs.submit({ task: "t", queue, idempotencyKey: "once" }),
    qf.jobs.submit({ task: "t", queue, idempotencyKey: " " }),
  ]);
  assert.equal(keyed.value.duplicate, true);
  assert(plain.reason instanceof ConnectionError);
  assert.equal(await stored(qf), 2);
});

test("a batch is all or nothing, and names the job at fault", async () => {
  const { qf, queue } = setUp();
  await assert.rejects(qf.jobs.createBatch([...jobsOf(2, queue), { task: " " }]), {
    status: 400,
    message: /jobs\[2\]/,
  });
  await assert.rejects(qf.jobs.createBatch([...jobsOf(1500, queue), { task: "t", attempts: 3 }]), /jobs\[1500\]/);
  assert.deepEqual(await qf.jobs.createBatch([]), { job_ids: [], count: 0 });
  assert.equal(await stored(qf), 0);
});

test("a large batch that fails midway says how far it got, and its key lets it be repeated", async (t) => {
  const proxy = await startProxy(t, ({ number, response }) => number === 2 && response.writeHead(500).end());
  const { qf, queue } = setUp({ baseUrl: proxy.url });
  const create = () => qf.jobs.createBatch(jobsOf(2100, queue), { idempotencyKey: "导入" });

  const error = await create().catch((error) => error);
  assert(error instanceof PartialBatchError);
  assert.deepEqual([error.jobIds.length, error.cause.status], [1000, 500]);
  const { job_ids, count } = await create();
  assert.deepEqual(job_ids.slice(0, 1000), error.jobIds);
  assert.deepEqual([count, await stored(qf)], [2100, 2100]);
  assert.equal(Buffer.from(proxy.requests[0].headers["idempotency-key"], "latin1").toString(), "导入");
});
