import { InvalidInputError } from "./errors.js";
import { sendWithFetch } from "./http/fetch-sender.js";
import { sendWithNode } from "./http/node-sender.js";
import { headerValue } from "./http/request.js";
import type { Sender } from "./http/sender.js";
import { checkNames, checkRange } from "./input.js";

const DEFAULT_URL = "http://localhost:8000";

export interface QueueFlowOptions {
  /** Default: QUEUEFLOW_SERVER_URL, then http://localhost:8000. */
  baseUrl?: string | undefined;
  /** Takes the long polls, on Lambda. Default: QUEUEFLOW_LEASE_URL if `baseUrl` is unset, then `baseUrl`. */
  leaseUrl?: string | undefined;
  /** Takes the event streams, on Lambda. Default: QUEUEFLOW_EVENTS_URL if `baseUrl` is unset, then `baseUrl`. */
  eventsUrl?: string | undefined;
  /** A tenant's API key or JWT. Default: QUEUEFLOW_TOKEN. */
  token?: string | undefined;
  /** For `worker`. Default: QUEUEFLOW_WORKER_TOKEN, then `token`. */
  workerToken?: string | undefined;
  /** For each request, on top of any time that it asks the server to wait. Default 30000. */
  timeoutMs?: number | undefined;
  /** Resends of a call that is safe to repeat. Default 2. A running worker resends until it is answered. */
  maxRetries?: number | undefined;
  /** Sends every request in place of node:http, for a proxy, custom TLS or a test. */
  fetch?: typeof globalThis.fetch | undefined;
  /** Returns the caller's current W3C trace, which new jobs and workflows then join. */
  traceparent?: (() => string | undefined) | undefined;
}

const OPTION_NAMES = new Set<keyof QueueFlowOptions>([
  "baseUrl",
  "leaseUrl",
  "eventsUrl",
  "token",
  "workerToken",
  "timeoutMs",
  "maxRetries",
  "fetch",
  "traceparent",
]);

/** The options, checked and with their defaults. */
export interface Settings {
  baseUrl: URL;
  leaseUrl: URL;
  eventsUrl: URL;
  tokens: { tenant: string; worker: string };
  timeoutMs: number;
  maxRetries: number;
  send: Sender;
  traceparent: QueueFlowOptions["traceparent"];
}

export function settingsFrom(options: QueueFlowOptions): Settings {
  checkNames("QueueFlow", options, OPTION_NAMES);
  const { env } = process;
  // The other two addresses in the environment belong with the one there.
  const addresses = firstGiven(options.baseUrl) ? {} : env;
  const baseUrl = firstGiven(options.baseUrl, env.QUEUEFLOW_SERVER_URL, DEFAULT_URL);
  const token = firstGiven(options.token, env.QUEUEFLOW_TOKEN);
  return {
    baseUrl: parseUrl("baseUrl", baseUrl),
    leaseUrl: parseUrl("leaseUrl", firstGiven(options.leaseUrl, addresses.QUEUEFLOW_LEASE_URL, baseUrl)),
    eventsUrl: parseUrl("eventsUrl", firstGiven(options.eventsUrl, addresses.QUEUEFLOW_EVENTS_URL, baseUrl)),
    tokens: {
      tenant: headerValue("token", token),
      worker: headerValue("workerToken", firstGiven(options.workerToken, env.QUEUEFLOW_WORKER_TOKEN, token)),
    },
    timeoutMs: checkRange("timeoutMs", options.timeoutMs ?? 30_000, 1),
    maxRetries: checkRange("maxRetries", options.maxRetries ?? 2, 0),
    send: options.fetch ? sendWithFetch(options.fetch) : sendWithNode,
    traceparent: options.traceparent,
  };
}

function firstGiven(...texts: (string | undefined)[]): string {
  return texts.find((text) => text?.trim()) ?? "";
}

function parseUrl(name: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new InvalidInputError(`${name} must look like ${DEFAULT_URL}`);
  }
  return url;
}
