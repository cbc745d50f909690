import assert from "node:assert/strict";
import { test } from "node:test";

import { ConflictError, NotFoundError } from "@queueflow/sdk";

import { collect, eventually, setUp, startProxy, TOMORROW } from "./fixture.mjs";

test("settings are written in camelCase, or as they were read", async () => {
  const { qf, queue } = setUp();
  await qf.queues.setSettings(queue, { keyConcurrency: 2, keyRate: { limit: 5, perSecs: 0.5 } });
  const read = await qf.queues.settings(queue);
  assert.deepEqual(read, { key_concurrency: 2, key_rate: { limit: 5, per_secs: 0.5 } });
  assert.deepEqual(await qf.queues.setSettings(queue, { ...read, concurrency: 9 }), { ...read, concurrency: 9 });
  await assert.rejects(qf.queues.setSettings(queue, { concurrency: NaN }), /must be a finite number/);

  for (const key of ["a/b c", ".."]) {
    await qf.queues.setKeySettings(queue, key, { pausedUntil: TOMORROW });
    assert.deepEqual(await qf.queues.keySettings(queue, key), { paused_until: TOMORROW });
    await qf.queues.deleteKeySettings(queue, key);
    await assert.rejects(qf.queues.keySettings(queue, key), NotFoundError);
  }
});

test("a queue is paused, counted and resumed", async () => {
  const { qf, queue } = setUp();
  const id = await qf.jobs.enqueue({ task: "t", queue });
  assert.deepEqual(await qf.system.pauseQueue(queue), { queue, paused: true, pending: 1, running: 0 });
  await qf.system.pauseQueue(queue, { until: TOMORROW });
  assert.deepEqual((await qf.jobs.explain(id)).until, TOMORROW);
  assert.equal((await qf.system.queues())[0].paused, true);
  assert.equal((await qf.system.resumeQueue(queue)).paused, false);
  assert.equal((await qf.system.stats()).jobs_created, 1);
  assert((await qf.system.tasks()).includes("echo"));
});

test("the feed resumes after a cut with nothing missed or repeated", async (t) => {
  const proxy = await startProxy(t);
  const { qf, queue } = setUp({ eventsUrl: proxy.url });
  await assert.rejects(collect(qf.queues.events(queue)), ConflictError);
  await qf.queues.setSettings(queue, { events: true });
  const enqueue = () => qf.jobs.enqueue({ task: "t", queue });

  const ids = [await enqueue()];
  const events = [];
  for await (const event of qf.queues.events(queue, { after: 0 })) {
    if (events.push(event) === 3) break;
    proxy.cut();
    ids.push(await enqueue());
  }
  assert.deepEqual(
    events.map((event) => [event.job_id, event.status, event.at instanceof Date]),
    ids.map((id) => [id, "pending", true]),
  );
  await eventually(() => proxy.requests.at(-1).url.endsWith(`?after=${events[1].id}`));
});

test("a frame counts only when it is whole, however it is cut up", async (t) => {
  const frame = (id) => `id: ${id}\r\nevent: status\r\ndata: {"id": ${id}, "task_name": "é"}\r\n\r\n`;
  const streams = [`id: 4\n\n:\n\n${frame(5)}${frame(6).slice(0, -2)}`, frame(6)];
  const urls = [];
  const fetch = async (url) => {
    const bytes = Buffer.from(streams[urls.push(url) - 1]);
    return new Response(ReadableStream.from(Array.from(bytes, (byte) => Uint8Array.of(byte))));
  };
  const events = setUp({ fetch }).qf.queues.events("q");
  t.after(() => events.return());
  assert.deepEqual((await events.next()).value, { id: 5, task_name: "é" });
  assert.deepEqual((await events.next()).value, { id: 6, task_name: "é" });
  assert.match(urls.join(" "), /events \S+events\?after=5$/);
});
