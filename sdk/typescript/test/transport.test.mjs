import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inspect } from "node:util";

import * as sdk from "@queueflow/sdk";

import { collect, dropReply, eventually, serverUrl, setUp, startProxy, TOMORROW } from "./fixture.mjs";

for (const [name, sender] of Object.entries({ "node:http": {}, fetch: { fetch } })) {
  describe(name, () => {
    async function behind(t, meddle, options) {
      const proxy = await startProxy(t, meddle);
      return { proxy, ...setUp({ baseUrl: `${proxy.url}/prefix/`, ...sender, ...options }) };
    }

    test("a refusal has its class, status, body and request", async () => {
      const { qf, queue } = setUp(sender);
      const error = await qf.jobs.get("a/b?c").catch((error) => error);
      assert(
        error instanceof sdk.NotFoundError && error instanceof sdk.ApiError && error instanceof sdk.QueueFlowError,
      );
      assert.deepEqual([error.status, error.message, error.body.error], [404, "job not found: a/b?c", error.message]);
      assert.deepEqual(error.request, { method: "GET", path: "/api/v1/jobs/a%2Fb%3Fc" });

      await assert.rejects(setUp({ ...sender, token: "wrong" }).qf.system.stats(), sdk.UnauthorizedError);
      await assert.rejects(setUp().qf.jobs.get(await qf.jobs.enqueue({ task: "t", queue })), sdk.ForbiddenError);
    });

    test("a read is retried while the server is unavailable", async (t) => {
      const { qf, proxy, tenant } = await behind(t, (request) => {
        if (request.number === 1) return dropReply(request);
        return request.number === 2 && request.response.writeHead(429, { "retry-after": "0" }).end("slow down");
      });
      assert.equal((await qf.system.whoami()).tenant, tenant);
      assert.deepEqual(
        proxy.requests.map(({ url }) => url),
        Array(3).fill("/prefix/api/v1/whoami"),
      );
    });

    test("what is not safe to repeat is sent once", async (t) => {
      const { qf, proxy } = await behind(t, ({ response }) => response.writeHead(503).end("<html>"));
      await assert.rejects(qf.jobs.cancel("x"), { status: 503, message: "503 Service Unavailable", body: "<html>" });
      await assert.rejects(qf.workflows.start(sdk.wf("w").step("a", "t")), sdk.ApiError);
      assert.equal(proxy.requests.length, 2);
      await assert.rejects(qf.workflows.start(sdk.wf("w").step("a", "t"), { idempotencyKey: "k" }), sdk.ApiError);
      assert.equal(proxy.requests.length, 5);
    });

    test("anything is resent after an overload, as often as maxRetries allows", async (t) => {
      const { qf, queue, proxy } = await behind(
        t,
        ({ number, response }) =>
          number !== 2 && number !== 4 && response.writeHead(503).end('{"error": "overloaded: nothing was done"}'),
      );
      await qf.jobs.cancel(await qf.jobs.enqueue({ task: "t", queue }));
      assert.equal(proxy.requests.length, 4);
      await assert.rejects(qf.jobs.enqueue({ task: "t", queue, idempotencyKey: "k" }), { status: 503 });
      assert.equal(proxy.requests.length, 7);
    });

    test("silence, half an answer and a stranger's answer are connection errors", async (t) => {
      for (const [answer, message, timeoutMs] of [
        [() => true, /timed out after 50 ms/, 50],
        [(response) => response.writeHead(200).write("{") || true, /timed out after 50 ms/, 50],
        [(response) => response.writeHead(200).write("{", () => response.destroy()) || true, /^GET http/],
        [(response) => response.end("<html>"), /not a JSON object/],
        [(response) => response.writeHead(204).end(), /not a JSON object/],
      ]) {
        const { qf } = await behind(t, ({ response }) => answer(response), { timeoutMs, maxRetries: 0 });
        await assert.rejects(qf.system.stats(), { name: "ConnectionError", message });
      }
    });

    test("a redirect is not followed", async (t) => {
      const { qf } = await behind(t, ({ response }) => response.writeHead(302, { location: serverUrl }).end());
      await assert.rejects(qf.jobs.cancel("x"), { status: 302 });
    });

    test("watch reopens a broken stream, and repeats nothing", async (t) => {
      const proxy = await startProxy(t, ({ number, response }) => number > 1 && number < 6 && response.destroy());
      const { qf, queue } = setUp({ ...sender, eventsUrl: proxy.url });
      const id = await qf.jobs.enqueue({ task: "t", queue, runAt: TOMORROW });
      const states = qf.jobs.watch(id);
      assert.deepEqual((await states.next()).value.scheduled_at, TOMORROW);

      proxy.cut();
      const rest = collect(states);
      await eventually(() => proxy.requests.length === 6);
      await qf.jobs.cancel(id);
      assert.deepEqual(
        (await rest).map((job) => job.status),
        ["cancelled"],
      );
    });

    test("watch closes its stream when it is left or aborted", async (t) => {
      let closed = 0;
      const proxy = await startProxy(t, ({ response }) => void response.on("close", () => closed++));
      const { qf, queue } = setUp({ ...sender, eventsUrl: proxy.url });
      const id = await qf.jobs.enqueue({ task: "t", queue });
      for await (const job of qf.jobs.watch(id)) if (job.status === "pending") break;

      const controller = new AbortController();
      const states = qf.jobs.watch(id, { signal: controller.signal });
      await states.next();
      const next = states.next();
      controller.abort();
      await assert.rejects(next, sdk.AbortError);
      await eventually(() => closed === 2);
      await assert.rejects(collect(qf.jobs.watch("nothing")), sdk.NotFoundError);
    });
  });
}

test("the fetch option carries every request", async () => {
  const urls = [];
  const { qf } = setUp({ fetch: (url, init) => (urls.push(url), fetch(url, init)) });
  assert.equal((await qf.ready()).status, "ready");
  assert((await qf.health()).timestamp instanceof Date);
  assert.deepEqual(urls, [`${serverUrl}/ready`, `${serverUrl}/health`]);
});

test("a burst of reads shares a bounded number of connections", async (t) => {
  const sockets = new Set();
  const proxy = await startProxy(t, ({ response }) => sockets.add(response.socket) && response.end("{}"));
  const { qf } = setUp({ baseUrl: proxy.url });
  await Promise.all(Array.from({ length: 400 }, () => qf.system.stats()));
  assert.equal(sockets.size, 128);
});

test("options are checked, tokens are trimmed, and a printed client hides them", async () => {
  assert.throws(() => new sdk.QueueFlow({ baseUrl: "localhost:8000" }), /baseUrl must look like/);
  assert.throws(() => new sdk.QueueFlow({ url: serverUrl }), /no option "url"/);
  assert.throws(() => new sdk.QueueFlow({ token: "a\nb" }), /token must not hold control characters/);
  assert.throws(() => new sdk.QueueFlow({ timeoutMs: NaN }), /timeoutMs must be a number/);

  const { token, tenant } = setUp();
  const qf = new sdk.QueueFlow({ token: ` ${token}\r\n`, timeoutMs: Infinity });
  assert.deepEqual(await qf.system.whoami(), { tenant, access: "read_write" });
  assert(!inspect(qf, { depth: null }).includes(token));
});
