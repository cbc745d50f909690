import * as http from "node:http";
import * as https from "node:https";

import { type Flight, type HttpRequest, type HttpResponse, pathOf } from "./sender.js";

/** Enough to keep a server busy, and few enough that a burst of calls cannot use up the process's files. */
const MAX_QUEUED_SOCKETS = 128;

/** Below the usual 60 s of load balancers, so that we hang up first. */
const IDLE_TIMEOUT_MS = 45_000;

interface Protocol {
  module: typeof http | typeof https;
  queued: http.Agent;
  prompt: http.Agent;
}

// All clients share these pools. An idle connection does not keep the process alive.
const PLAIN = protocol(http);
const SECURE = protocol(https);

function protocol(module: Protocol["module"]): Protocol {
  const options = { keepAlive: true, timeout: IDLE_TIMEOUT_MS };
  return {
    module,
    queued: new module.Agent({ ...options, maxSockets: MAX_QUEUED_SOCKETS }),
    prompt: new module.Agent(options),
  };
}

export function sendWithNode(request: HttpRequest): Flight {
  const { base, method, headers, body } = request;
  const { module, queued, prompt } = base.protocol === "https:" ? SECURE : PLAIN;
  const outgoing = module.request({
    host: base.hostname.replace(/^\[|\]$/g, ""),
    port: base.port,
    path: pathOf(request),
    method,
    headers,
    agent: request.mayQueue ? queued : prompt,
  });
  let fail: (error: Error) => void;
  const response = new Promise<HttpResponse>((resolve, reject) => {
    fail = reject;
    outgoing.on("error", reject).on("response", (incoming) => {
      const { statusCode: status = 0, headers } = incoming;
      resolve({ status, retryAfter: headers["retry-after"], text: () => readText(incoming), chunks: incoming });
    });
  });
  // Given a string, Node would encode the headers along with it, and so encode a key's UTF-8 twice.
  outgoing.end(body === undefined ? undefined : Buffer.from(body));

  return {
    response,
    abort: () => {
      fail(new Error("aborted")); // A request that is waiting for a connection would not say so until it got one.
      outgoing.destroy();
    },
  };
}

function readText(incoming: http.IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    incoming
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("end", () => resolve(Buffer.concat(chunks).toString()))
      .on("error", reject);
  });
}
