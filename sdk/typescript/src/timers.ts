import { setTimeout } from "node:timers";
import { setTimeout as delay } from "node:timers/promises";

import { AbortError } from "./errors.js";

/** Node runs a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Calls back after a time, which may be infinite, and returns the function that cancels the call. */
export function after(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, Math.min(ms, MAX_TIMER_MS));
  return () => timer.close();
}

/** Calls back when the signal aborts, or now if it has, and returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  signal?.addEventListener("abort", callback);
  return () => signal?.removeEventListener("abort", callback);
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new AbortError(undefined, { cause: signal.reason });
}

export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await delay(Math.max(ms, 0), undefined, { signal }).catch(() => throwIfAborted(signal));
}
