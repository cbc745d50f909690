import { ApiError, ConnectionError } from "../errors.js";
import { sleep } from "../timers.js";
import type { Abortable } from "../types.js";

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 5000;
const UNAVAILABLE = new Set([429, 502, 503, 504]);

/** Whether the same call may fare better later. */
export function isUnavailable(error: unknown): boolean {
  return error instanceof ConnectionError || (error instanceof ApiError && UNAVAILABLE.has(error.status));
}

/** Whether the server turned a call away having done nothing, which makes any call safe to send again. */
function isOverload(error: unknown): boolean {
  return error instanceof ApiError && error.status === 503 && error.message.startsWith("overloaded:");
}

interface Resending extends Abortable {
  /** Whether sending the call twice does no harm. Default true. */
  repeatable?: boolean;
}

/** Tries, and tries again while that is safe, the server is unavailable and the retries last. */
export async function retry<T>(retries: number, attempt: () => Promise<T>, how: Resending = {}): Promise<T> {
  const { repeatable = true, signal } = how;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (failures >= retries || !(repeatable ? isUnavailable(error) : isOverload(error))) throw error;
      await sleep(pauseAfter(failures, error), signal);
    }
  }
}

/** Doubles with each earlier failure, varies so that clients spread out, and respects Retry-After up to the limit. */
export function pauseAfter(failures: number, error: unknown, limitMs = MAX_PAUSE_MS): number {
  const pause = Math.min(FIRST_PAUSE_MS * 2 ** failures, limitMs) * (1 - Math.random() / 2);
  const asked = (error instanceof ApiError ? error.retryAfterMs : undefined) ?? 0;
  return Math.max(pause, Math.min(asked, limitMs));
}
