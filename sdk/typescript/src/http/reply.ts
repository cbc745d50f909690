import { STATUS_CODES } from "node:http";

import { type ApiError, apiError, ConnectionError } from "../errors.js";
import { FREE_FIELDS, TIME_FIELDS } from "../generated/fields.js";
import type { HttpRequest, HttpResponse } from "./sender.js";

/** Decodes a reply, with its times as Dates. Payloads and the like are left as they are. */
export function decodeReply(text: string): unknown {
  const reply = parseOrText(text);
  if (typeof reply !== "object" || reply === null) {
    throw new ConnectionError("the answer is not a JSON object; is this a QueueFlow server?");
  }
  reviveTimes(reply);
  return reply;
}

function reviveTimes(record: object): void {
  const fields = record as Record<string, unknown>;
  for (const name in fields) {
    const value = fields[name];
    if (typeof value === "string") {
      if (TIME_FIELDS.has(name)) fields[name] = new Date(value);
    } else if (typeof value !== "object" || value === null || FREE_FIELDS.has(name)) {
      continue;
    } else if (!Array.isArray(value)) {
      reviveTimes(value);
    } else if (TIME_FIELDS.has(name)) {
      fields[name] = value.map((time: string) => new Date(time));
    } else {
      for (const item of value as unknown[]) if (typeof item === "object" && item) reviveTimes(item);
    }
  }
}

/** A proxy's error page is not JSON, and the status then stands in for its message. */
export function refusalOf({ method, path }: HttpRequest, { status, retryAfter }: HttpResponse, text: string): ApiError {
  const body = parseOrText(text);
  const { error } = Object(body) as { error?: unknown };
  const message = typeof error === "string" ? error : `${status} ${STATUS_CODES[status] ?? "Error"}`;
  const retryAfterMs = /^\d+$/.test(retryAfter ?? "") ? Number(retryAfter) * 1000 : undefined;
  return apiError(message, { status, body, request: { method, path: path.replace(/\?.*/, "") }, retryAfterMs });
}

/** There must be one answer for each item that was sent. */
export function checkAnswers(answers: unknown, asked: number): void {
  if (!Array.isArray(answers) || answers.length !== asked) {
    throw new ConnectionError(`the answer does not hold one result for each of the ${asked} items sent`);
  }
}

function parseOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
