import assert from "node:assert/strict";
import { test } from "node:test";

import { ConflictError, extrasOf, NotFoundError } from "@queueflow/sdk";

import { collect, setUp } from "./fixture.mjs";

test("a schedule is created, paused, resumed, run and deleted", async () => {
  const { qf, queue } = setUp();
  const input = { name: "purge", schedule: "30 4 1 1 *", task: "purge", payload: { days: 30 }, queue };
  const { id, ...schedule } = await qf.cron.create(input);
  assert.deepEqual([schedule.cron_expr, schedule.queue_name, schedule.config], [input.schedule, queue, undefined]);
  assert.match(schedule.next_run_at.toISOString(), /-01-01T04:30/);
  await assert.rejects(qf.cron.create(input), ConflictError);

  await qf.cron.pause(id);
  assert.equal((await qf.cron.get(id)).enabled, false);
  await qf.cron.resume(id);
  assert.equal((await qf.cron.list()).crons[0].enabled, true);

  const jobId = await qf.cron.run(id, { idempotencyKey: "k" });
  assert.equal(await qf.cron.run(id, { idempotencyKey: "k" }), jobId);
  assert.deepEqual((await qf.jobs.get(jobId)).payload, { days: 30 });
  await qf.cron.delete(id);
  assert.deepEqual(await collect(qf.cron.iterate()), []);
});

test("an upsert redefines the schedule of that name, in its time zone", async () => {
  const { qf, queue } = setUp();
  const name = "reports/日本 100%";
  const input = { name, schedule: "0 9 1 1 *", timezone: "Asia/Tokyo", task: "report", queue };
  const first = await qf.cron.upsert(input);
  const second = await qf.cron.upsert({ ...input, maxRetries: 1, tags: ["jp"], dedupe: { key: "report" } });
  assert.deepEqual([second.id, second.config.max_retries, extrasOf(second).tags], [first.id, 1, ["jp"]]);
  assert.deepEqual(await qf.cron.getByName(name), second);

  const { timezone, times } = await qf.cron.next(first.id, { count: 2 });
  assert.deepEqual([timezone, times.map((time) => time.getUTCHours())], ["Asia/Tokyo", [0, 0]]);
  await assert.rejects(qf.cron.upsert({ ...input, tz: "UTC" }), /no option "tz"/);
  await qf.cron.deleteByName(name);
  await assert.rejects(qf.cron.getByName(name), NotFoundError);
});
