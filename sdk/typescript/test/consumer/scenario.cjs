const assert = require("node:assert/strict");

/** Runs a job, a schedule and a workflow, under the name in the first argument. The process must then end by itself. */
module.exports = async function scenario({ QueueFlow, NotFoundError, wf }) {
  const name = process.argv[2];
  const qf = new QueueFlow();
  const stop = new AbortController();
  const patience = { timeoutMs: 120_000 };
  const add = ({ payload }) => ({ sum: payload.a + payload.b });
  let tick;
  const ticked = new Promise((resolve) => (tick = (job) => resolve(job.metadata.cron_name)));
  const working = qf.worker.run(name, { add, tick }, { signal: stop.signal });

  const job = await qf.jobs.create({ task: "add", queue: name, payload: { a: 1, b: 2 } });
  assert.deepEqual((await qf.jobs.waitFor(job.id, patience)).result, { sum: 3 });

  const schedule = await qf.cron.create({ name, schedule: "* * * * * *", task: "tick", queue: name });
  assert.equal(await ticked, name);
  await qf.cron.delete(schedule.id);

  const { id } = await qf.workflows.create(
    wf(name)
      .step("first", "add", { queue: name, payload: { a: 2, b: 3 } })
      .step("second", "add", { queue: name, payload: { a: 3, b: 4 }, after: ["first"] }),
  );
  assert.deepEqual((await qf.workflows.waitFor(id, patience)).context, { first: { sum: 5 }, second: { sum: 7 } });
  await assert.rejects(qf.jobs.get("nothing"), NotFoundError);

  stop.abort();
  assert.deepEqual(await working, { unfinished: [] });
  const lingering = () => process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind));
  await new Promise(setImmediate);
  console.log("done with", lingering().length, "handles open");
};
