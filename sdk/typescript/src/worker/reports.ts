import { messageOf } from "../errors.js";
import type { Report } from "../generated/schemas.js";
import { encode, within } from "../json.js";
import { MAX_ERROR_BYTES, MAX_RESULT_BYTES } from "../limits.js";

/** A report without its job. Its fields are JSON members, each after a comma, so that nothing is encoded twice. */
export interface Statement {
  action: Report["action"];
  fields: string;
}

type Failure = Pick<Report, "retryable" | "reason" | "retry_after_secs">;

export function completion(result: unknown, followUps: readonly string[] | undefined): Statement {
  const json = resultObject(result);
  const fields = (json === "{}" ? "" : `,"result":${json}`) + (followUps ? `,"enqueue":[${followUps.join(",")}]` : "");
  return { action: "complete", fields };
}

export function failure(error: unknown, how: Failure = {}): Statement {
  return { action: "fail", fields: members({ error: errorText(error), ...how }) };
}

/** Hands the job back, and spends no attempt. */
export function release(delaySecs = 0): Statement {
  return { action: "release", fields: members({ delay_secs: Math.max(delaySecs, 0) }) };
}

/** `progress` is already JSON. */
export function heartbeat(extendSecs: number, progress?: string, logs?: readonly string[]): Statement {
  const fields = members({ extend_secs: extendSecs, logs }) + (progress ? `,"progress":${progress}` : "");
  return { action: "heartbeat", fields };
}

function members(report: Partial<Report>): string {
  return `,${JSON.stringify(report).slice(1, -1)}`;
}

/** Encodes any value as the object that a result must be, so that finished work is not run again over its type. */
export function resultObject(result: unknown): string {
  const json = result === undefined ? "null" : encode("the result", result);
  if (json === "null") return "{}";
  return within(MAX_RESULT_BYTES, "the result", json.startsWith("{") ? json : `{"value":${json}}`);
}

export function errorText(error: unknown): string {
  return cut(messageOf(error), MAX_ERROR_BYTES);
}

/** Returns the text as valid Unicode of at most that many bytes. */
export function cut(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text.slice(0, maxBytes + 1));
  if (bytes.length <= maxBytes) return bytes.toString();
  // As a stream, the decoder holds back a character that was cut in two.
  return `${new TextDecoder().decode(bytes.subarray(0, maxBytes - Buffer.byteLength("…")), { stream: true })}…`;
}
