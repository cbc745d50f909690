import { InvalidInputError } from "../errors.js";
import { type Operations, ROUTES } from "../generated/operations.js";
import { isKey } from "../input.js";
import { encode, within } from "../json.js";
import { MAX_REQUEST_BYTES } from "../limits.js";
import type { Settings } from "../options.js";
import type { HttpRequest } from "./sender.js";

export type Operation = keyof Operations;
export type Output<Op extends Operation> = Operations[Op]["output"];

export interface Call<Op extends Operation> {
  /** What goes in the path. */
  params?: Operations[Op]["params"];
  /** The query of a GET, and otherwise the body. */
  input?: Operations[Op]["input"];
  /** A body that is already JSON. */
  encoded?: string;
  idempotencyKey?: string | undefined;
  /** Whether sending it twice does no harm. GETs, PUTs and calls with a key are, unless this says otherwise. */
  repeatable?: boolean;
  /** Leaves all resending to the caller. */
  once?: boolean;
  /** How long the server may hold the request. */
  waitSecs?: number | undefined;
  /** Replaces the client's timeout, which is on top of `waitSecs`. */
  timeoutMs?: number | undefined;
  streams?: boolean;
  signal?: AbortSignal | undefined;
}

export function isRepeatable<Op extends Operation>(operation: Op, call: Call<Op>): boolean {
  const { method } = ROUTES[operation];
  return call.repeatable ?? (method === "GET" || method === "PUT" || isKey(call.idempotencyKey));
}

export function buildRequest<Op extends Operation>(settings: Settings, operation: Op, call: Call<Op>): HttpRequest {
  const route = ROUTES[operation];
  const waits = (call.waitSecs ?? 0) > 0;

  let next = 0;
  let path = route.path.replace(/\{\w+\}/g, (name) => pathSegment(name, call.params?.[next++]));
  let body = call.encoded;
  if (call.input !== undefined && route.method === "GET") path += queryString(call.input);
  else if (call.input !== undefined) body = within(MAX_REQUEST_BYTES, "the request", encode("the request", call.input));

  const headers: Record<string, string> = {};
  const token = route.token && settings.tokens[route.token];
  if (token) headers.authorization = `Bearer ${token}`;
  if (body !== undefined) headers["content-type"] = "application/json";
  if (isKey(call.idempotencyKey)) headers["idempotency-key"] = headerValue("idempotencyKey", call.idempotencyKey);

  return {
    base: call.streams ? settings.eventsUrl : waits ? settings.leaseUrl : settings.baseUrl,
    method: route.method,
    path,
    headers,
    body,
    mayQueue: !call.streams && !waits && route.token !== "worker",
  };
}

/** Headers are bytes, so text goes as its UTF-8. */
export function headerValue(name: string, text: string): string {
  if (/\p{Cc}/u.test(text.trim())) throw new InvalidInputError(`${name} must not hold control characters`);
  return Buffer.from(text.trim()).toString("latin1");
}

function pathSegment(placeholder: string, value: string | number | undefined): string {
  if (value === undefined || value === "" || /\p{Cs}/u.test(String(value))) {
    throw new InvalidInputError(`the ${placeholder.slice(1, -1)} is missing, or is not valid Unicode`);
  }
  // Left as they are, "." and ".." would name another path.
  return encodeURIComponent(value).replaceAll(".", "%2E");
}

function queryString(input: object): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(input)) if (value !== undefined) query.set(name, String(value));
  return query.size > 0 ? `?${query.toString()}` : "";
}
