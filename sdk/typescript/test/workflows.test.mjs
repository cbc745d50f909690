import assert from "node:assert/strict";
import { test } from "node:test";

import { extrasOf, NonRetryableError, NotFoundError, TimeoutError, wf, WorkflowValidationError } from "@queueflow/sdk";

import { collect, PATIENCE, setUp, startProxy, work } from "./fixture.mjs";

test("every kind of step runs", async (t) => {
  const { qf, queue } = setUp();
  work(t, qf, queue, { double: ({ payload }) => payload.n * 2 });
  const child = wf("child").step("inner", "double", { queue, payload: { n: 5 } });
  const created = await qf.workflows.create(
    wf("all")
      .context({ numbers: [1, 2] })
      .context({ vip: false })
      .metadata({ owner: "ops" })
      .tags("nightly")
      .timeout(3600)
      .step("each", "double", { queue, fanOut: { path: "numbers", itemKey: "n", maxItems: 5 } })
      .step("gift", "double", { when: { path: "vip", value: true }, config: { max_retries: 0 }, onFailure: "skip" })
      .subWorkflow("nested", child, { after: ["each", "gift"], onSuccess: "continue", metadata: { m: 1 } })
      .signal("approval", "approve/ok", { timeoutSecs: 3600 })
      .sleep("rest", 1),
  );
  assert.deepEqual([created.metadata.owner, extrasOf(created).tags], ["ops", ["nightly"]]);
  assert.equal(created.deadline_at - created.created_at, 3600_000);
  assert.deepEqual([created.steps[1].config.max_retries, created.steps[1].on_failure], [0, "skip"]);
  await assert.rejects(qf.workflows.waitFor(created.id, { timeoutMs: 50 }), TimeoutError);

  await qf.workflows.signal(created.id, "approve/ok", { by: "ops" });
  const { status, context } = await qf.workflows.waitFor(created.id, PATIENCE);
  assert.equal(status, "completed");
  assert.deepEqual(context.each, { results: [{ value: 2 }, { value: 4 }] });
  assert.deepEqual([context.nested.inner, context.approval], [{ value: 10 }, { by: "ops" }]);
  assert.equal((await qf.workflows.steps(created.id))[1].status, "skipped");
  assert.match((await qf.workflows.diagram(created.id)).diagram, /each --> nested/);
  assert.equal((await collect(qf.workflows.iterate({ status: "completed", limit: 1 }))).length, 2);
});

test("a plain request is started once under a key, watched, retried, cancelled and deleted", async (t) => {
  const { qf, queue } = setUp();
  const stop = work(t, qf, queue, { t: () => Promise.reject(new NonRetryableError("no")) });
  const request = { name: "plain", steps: [{ name: "only", task_name: "t", queue }] };
  const id = await qf.workflows.start(request, { idempotencyKey: "k" });
  assert.equal(await qf.workflows.start(request, { idempotencyKey: "k" }), id);

  const last = (await collect(qf.workflows.watch(id))).at(-1);
  assert.deepEqual([last.status, last.steps[0].error], ["failed", "no"]);
  assert(last.steps[0].completed_at instanceof Date);
  await stop();

  await qf.workflows.retry(id);
  assert.equal((await qf.workflows.get(id)).retry_count, 1);
  await qf.workflows.cancel(id);
  assert.equal((await qf.workflows.list({ status: "cancelled" })).workflows[0].id, id);
  await qf.workflows.delete(id);
  await assert.rejects(qf.workflows.get(id), NotFoundError);
});

test("concurrent starts share requests, and a bad one fails alone", async (t) => {
  const proxy = await startProxy(t);
  const { qf } = setUp({ baseUrl: proxy.url });
  const requests = Array.from({ length: 50 }, (_, n) => ({ name: `w${n}`, steps: [{ name: "only", signal: "go" }] }));
  requests[7].steps = [];
  const answers = await Promise.allSettled(requests.map((request) => qf.workflows.start(request)));

  assert.equal(proxy.requests.length, 1);
  assert.equal(answers[7].reason.status, 400);
  assert.match(answers[7].reason.message, /at least one step/);
  for (const n of [0, 8, 49]) assert.equal((await qf.workflows.get(answers[n].value)).name, `w${n}`);
});

test("the builder refuses what the server would", async () => {
  const one = (options) => wf("w").step("a", "t", options);
  for (const [builder, message] of [
    [wf(" ").step("a", "t"), /no name/],
    [wf("w"), /no steps/],
    [wf("w").step("a", ""), /no task/],
    [one().step("a", "t"), /duplicate step name "a"/],
    [one().timeout(NaN), /timeout must be/],
    [one({ after: "b" }), /after must be a list/],
    [one({ after: ["b"] }), /unknown step "b"/],
    [one({ after: ["a"] }), /cycle: a -> a$/],
    [
      one({ after: ["b"] })
        .step("b", "t", { after: ["c"] })
        .step("c", "t", { after: ["b"] }),
      /cycle: b -> c -> b$/,
    ],
    [one({ fanOut: { path: "" } }), /fanOut has no path/],
    [one({ fanOut: { path: "p", itemKey: "_context" } }), /itemKey/],
    [one({ when: { path: "p", not: { path: "q" } } }), /exactly one/],
    [one({ when: { all: [] } }), /must not be empty/],
    [one({ when: { not: { path: "p", op: "gt" } } }), /needs a value/],
    [one({ when: { any: [{ path: "p", op: "in", value: 1 }] } }), /needs a list/],
    [wf("w").subWorkflow("s", one(), { fanOut: { path: "p" } }), /only a step with a task/],
  ]) {
    await assert.rejects(setUp().qf.workflows.create(builder), WorkflowValidationError);
    assert.throws(() => builder.build(), message);
  }
  assert.throws(() => one({ dependsOn: ["b"] }), /no option "dependsOn"/);
});

test("the longest chain is checked without recursion", () => {
  const chain = wf("chain");
  for (let i = 9999; i >= 0; i--) chain.step(`s${i}`, "t", { after: i > 0 ? [`s${i - 1}`] : [] });
  assert.equal(chain.build().steps.length, 10_000);
});
