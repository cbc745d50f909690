import type { JobSettings } from "../job-input.js";
import { MAX_DELAY_SECS } from "../limits.js";
import type { Context, JobOptions } from "./context.js";
import { Left, MAX_RETRIES } from "./rules.js";
import { quote } from "./text.js";

/** Returns the settings that give a job the attempts that it has left, with the waits that BullMQ would put between. */
export function retriesOf(options: JobOptions, attemptsMade: number, context: Context): JobSettings {
  const retries = Math.max(0, Math.ceil(Number(options.attempts) || 0) - attemptsMade - 1);
  if (retries === 0) return { maxRetries: 0 };
  if (retries > MAX_RETRIES) context.note(`attempts were cut to ${MAX_RETRIES + 1}`);

  const { type, delay, jitter } = backoffOf(options, context);
  // BullMQ's jitter only shortens a wait, and ours goes both ways, so the middle of its range is our delay.
  const exactSecs = (delay * (type === "exponential" ? 2 ** Math.min(attemptsMade, 64) : 1) * (1 - jitter / 2)) / 1000;
  const secs = Math.min(exactSecs > 0 ? Math.max(1, Math.round(exactSecs)) : 0, MAX_DELAY_SECS);
  if (secs !== exactSecs) context.note("backoffs were rounded to whole seconds, of at most 30 days");
  return {
    maxRetries: Math.min(retries, MAX_RETRIES),
    retryBackoff: type,
    retryDelaySecs: secs,
    retryMaxDelaySecs: MAX_DELAY_SECS,
    jitterFactor: jitter / (2 - jitter),
  };
}

interface Backoff {
  type: "fixed" | "exponential";
  delay: number;
  jitter: number;
}

function backoffOf({ backoff }: JobOptions, context: Context): Backoff {
  if (!backoff || typeof backoff === "number") return { type: "fixed", delay: backoff ?? 0, jitter: 0 };
  const { type, delay, jitter } = backoff;
  if (type === "fixed" || type === "exponential") {
    return { type, delay: Number(delay) || 0, jitter: Math.min(Math.max(Number(jitter) || 0, 0), 1) };
  }
  const secs = context.command.customBackoffSecs;
  if (secs === undefined) throw new Left(`it has the custom backoff ${quote(type ?? "")}; see --custom-backoff`);
  context.note("custom backoffs were replaced");
  return { type: "fixed", delay: secs * 1000, jitter: 0 };
}
