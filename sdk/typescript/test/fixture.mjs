// tests/typescript starts the server that these tests use, and names it in the environment.
import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { QueueFlow } from "@queueflow/sdk";

export const { QUEUEFLOW_SERVER_URL: serverUrl, QUEUEFLOW_JWT_SECRET: jwtSecret } = process.env;
assert(serverUrl && jwtSecret, "run these tests with `make test-sdks`, which starts a server");

export const PATIENCE = { timeoutMs: 120_000 };
export const TOMORROW = new Date(Date.now() + 24 * 3600_000);

/** Returns a client of a new tenant, and a new queue. */
export function setUp(options = {}) {
  const tenant = randomUUID();
  const token = tokenOf(tenant);
  return { qf: new QueueFlow({ token, ...options }), queue: `queue-${tenant}`, tenant, token };
}

function tokenOf(tenant) {
  const claims = [{ alg: "HS256" }, { sub: tenant, exp: Math.floor(TOMORROW / 1000) }];
  const unsigned = claims.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${unsigned}.${createHmac("sha256", jwtSecret).update(unsigned).digest("base64url")}`;
}

/** Runs a worker until the test ends, and returns the function that stops it sooner. */
export function work(t, qf, queue, handlers, options) {
  const controller = new AbortController();
  const running = qf.worker.run(queue, handlers, { ...options, signal: controller.signal });
  const stop = () => (controller.abort(), running);
  t.after(stop);
  return stop;
}

export async function eventually(holds) {
  const deadline = Date.now() + PATIENCE.timeoutMs;
  while (!(await holds())) {
    assert(Date.now() < deadline, `gave up waiting until ${holds}`);
    await sleep(20);
  }
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/**
 * Stands before the server and records each request. `meddle` sees it first, and returns true if it has dealt with it.
 * `cut` breaks every connection.
 */
export async function startProxy(t, meddle = () => false) {
  const requests = [];
  const proxy = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const seen = { method, url, headers, body: await text(incoming) };
    const forward = (onAnswer) =>
      request(serverUrl + url.replace(/^\/prefix/, ""), { method, headers }, onAnswer)
        .on("error", () => response.destroy())
        .end(Buffer.from(seen.body));
    if (meddle({ ...seen, number: requests.push(seen), response, forward })) return;
    const upstream = forward((answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    response.on("close", () => response.writableFinished || upstream.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const cut = () => proxy.closeAllConnections();
  t.after(() => (proxy.close(), cut()));
  return { url: `http://127.0.0.1:${proxy.address().port}`, requests, cut };
}

/** Lets the server act on a request, and loses its answer. */
export function dropReply({ forward, response }) {
  return forward((answer) => (answer.resume(), response.destroy()));
}
