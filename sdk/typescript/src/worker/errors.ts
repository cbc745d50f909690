import { AbortError, ConnectionError, QueueFlowError } from "../errors.js";
import { checkFinite, checkRange } from "../input.js";
import { MAX_DELAY_SECS } from "../limits.js";
import type { Job } from "../types.js";

/** Sends the job straight to the dead letters. So does any thrown value whose `retryable` is false. */
export class NonRetryableError extends QueueFlowError {
  override name = "NonRetryableError";
  readonly retryable = false;
}

/** Fails the attempt, and retries after that many seconds, up to 30 days, in place of the job's backoff. */
export class RetryAfterError extends QueueFlowError {
  override name = "RetryAfterError";
  readonly delaySecs: number;

  constructor(message: string, delaySecs: number, options?: ErrorOptions) {
    super(message, options);
    this.delaySecs = Math.min(Math.max(checkRange("delaySecs", delaySecs, -Infinity), 0), MAX_DELAY_SECS);
  }
}

/** Hands the job back, to run again after that many seconds, up to 30 days. It spends no attempt. */
export class SnoozeError extends QueueFlowError {
  override name = "SnoozeError";
  readonly delaySecs: number;

  constructor(delaySecs: number) {
    super(`snoozed for ${delaySecs} s`);
    checkFinite("delaySecs", delaySecs);
    this.delaySecs = checkRange("delaySecs", delaySecs, -Infinity);
  }
}

/** Is given to `onError` if a worker stops while it cannot reach the server. */
export class UnreportedJobsError extends ConnectionError {
  override name = "UnreportedJobsError";

  constructor(readonly jobs: Job[]) {
    super(`${jobs.length} jobs were left unreported until their leases expire`);
  }
}

const INTERRUPTIONS = {
  cancelled: "job cancelled",
  lease_lost: "lease lost",
  timed_out: "job exceeded its timeout",
  worker_stopped: "worker stopped",
};

export type Interruption = keyof typeof INTERRUPTIONS;

/** The `reason` of a handler's aborted signal. */
export class JobInterruptedError extends AbortError {
  constructor(readonly kind: Interruption) {
    super(INTERRUPTIONS[kind]);
  }
}
