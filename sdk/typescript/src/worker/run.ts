import { clearInterval, setInterval } from "node:timers";

import { ApiError, apiError, BadRequestError } from "../errors.js";
import type { Api } from "../http/api.js";
import { after, onAbort } from "../timers.js";
import { Coordinator } from "./coordinator.js";
import { UnreportedJobsError } from "./errors.js";
import { type Handlers, type WorkerRunOptions, type WorkerRunResult, workerSettings } from "./options.js";

/** How long each stage after the drain may last. */
const STOP_GRACE_MS = 3000;

/** A worker's life: it works until told to stop, then stops in stages, each ending once it has nothing to wait for. */
export async function runWorker(
  api: Api,
  queue: string,
  handlers: Handlers,
  options: WorkerRunOptions,
): Promise<WorkerRunResult> {
  const settings = workerSettings(queue, handlers, options);
  const worker = new Coordinator(api, settings);
  const { signal } = options;
  // After a refusal leases can no longer be kept, so there is no drain, and nothing can be reported.
  const refused = (): boolean => worker.refusal !== undefined;

  // Three a term leave room for one to go missing.
  const heartbeats = setInterval(() => worker.sendHeartbeats(), (settings.leaseSecs * 1000) / 3);
  const stopListening = onAbort(signal, () => worker.stopClaiming());
  await until(worker, () => refused() || signal?.aborted === true);
  stopListening();

  worker.stopClaiming();
  await until(worker, () => refused() || (worker.isIdle && worker.isSettled), settings.drainTimeoutMs);

  worker.interruptHandlers();
  await until(worker, () => worker.isIdle, STOP_GRACE_MS);

  worker.abandonHandlers();
  await until(worker, () => refused() || worker.isSettled, STOP_GRACE_MS);

  clearInterval(heartbeats);
  const { cutShort, unreported } = worker.close();
  if (worker.refusal) throw explained(worker.refusal);
  if (unreported.length > 0) settings.warn(new UnreportedJobsError(unreported));
  return { unfinished: [...new Set([...cutShort, ...unreported])] };
}

/** The server's own words for a bad token do not say which of a client's two is meant. */
function explained(refusal: Error): Error {
  if (!(refusal instanceof ApiError) || refusal instanceof BadRequestError) return refusal;
  return apiError(`${refusal.message}; check the worker token`, refusal);
}

/** Lets the worker run until the condition holds or the time is up. */
function until(worker: Coordinator, holds: () => boolean, limitMs?: number): Promise<void> {
  return new Promise((resolve) => {
    const stopTimer = limitMs === undefined ? undefined : after(limitMs, resolve);
    worker.onChange = () => {
      if (!holds()) return;
      stopTimer?.();
      resolve();
    };
    worker.wake();
  });
}
