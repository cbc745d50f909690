import { AbortError, TimeoutError } from "./errors.js";
import { checkRange } from "./input.js";
import { after, onAbort, sleep, throwIfAborted } from "./timers.js";
import type { Abortable } from "./types.js";

export interface WaitOptions extends Abortable {
  /** Default 60000. With 0 the call looks once, and with Infinity it waits for ever. */
  timeoutMs?: number | undefined;
  /** The least time between two requests, if the server cuts a wait short. Default 500. */
  intervalMs?: number | undefined;
}

export interface Subject<State> {
  kind: "job" | "workflow";
  id: string;
  isFinal: (state: State) => boolean;
  /** Returns the state as it is. */
  look: (signal: AbortSignal | undefined) => Promise<State>;
  /** Returns the state when it is final, or sooner if the server stops waiting. */
  wait: (signal: AbortSignal) => Promise<State>;
}

export async function waitUntilFinal<State>(subject: Subject<State>, options: WaitOptions): Promise<State> {
  const timeoutMs = checkRange("timeoutMs", options.timeoutMs ?? 60_000, 0);
  const intervalMs = checkRange("intervalMs", options.intervalMs ?? 500, 0);
  const late = (): Error =>
    new TimeoutError(`${subject.kind} ${subject.id} did not finish within ${timeoutMs} ms`, subject.id);

  if (timeoutMs === 0) {
    const state = await subject.look(options.signal);
    if (subject.isFinal(state)) return state;
    throw late();
  }

  const waiting = new AbortController();
  const stopTimer = after(timeoutMs, () => waiting.abort());
  const stopListening = onAbort(options.signal, () => waiting.abort());
  try {
    for (;;) {
      const next = performance.now() + intervalMs;
      const state = await subject.wait(waiting.signal);
      if (subject.isFinal(state)) return state;
      await sleep(next - performance.now(), waiting.signal);
    }
  } catch (error) {
    throwIfAborted(options.signal);
    throw error instanceof AbortError ? late() : error;
  } finally {
    stopTimer();
    stopListening();
  }
}
