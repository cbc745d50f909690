// What handlers throw to steer their job, and what they are told when they must stop.
import { AbortError, QueueFlowError } from "../errors.js";
import { checkRange } from "../input.js";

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
    this.delaySecs = checkRange("delaySecs", delaySecs, -Infinity);
  }
}

/** Hands the job back, to run again after that many seconds, up to 30 days. It spends no attempt. */
export class SnoozeError extends QueueFlowError {
  override name = "SnoozeError";
  readonly delaySecs: number;

  constructor(delaySecs: number) {
    super(`snoozed for ${delaySecs} s`);
    this.delaySecs = checkRange("delaySecs", delaySecs, -Infinity);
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
