import { messageOf } from "../errors.js";
import { RetryAfterError, SnoozeError } from "./errors.js";
import type { HeldJob } from "./held-job.js";
import type { WorkerContext, WorkerSettings } from "./options.js";
import { completion, failure, release, type Statement } from "./reports.js";

/** Runs a job's handler, and returns what to report. It never rejects. */
export async function outcomeOf(held: HeldJob, context: WorkerContext, settings: WorkerSettings): Promise<Statement> {
  if (held.interruption) return held.abandoned(); // It was cancelled or lost while it waited.
  const handler = settings.handlerFor(held.job.task_name);
  if (!handler) return unknownTask(held.job.task_name, settings.unknownTaskDelaySecs);

  let result: unknown;
  try {
    result = await handler(held.job, context);
  } catch (thrown) {
    return outcomeOfThrow(held, thrown);
  }
  try {
    return completion(result, held.followUps);
  } catch (error) {
    return failure(error, { retryable: false }); // Another attempt would return the same.
  }
}

function outcomeOfThrow({ interruption }: HeldJob, thrown: unknown): Statement {
  const { retryable, cause } = Object(thrown) as Record<string, unknown>;
  if (retryable === false) return failure(thrown, { retryable });
  if (interruption?.kind === "timed_out") {
    const saysNoMore = thrown === interruption || cause === interruption;
    return failure(saysNoMore ? interruption : `${interruption.message}: ${messageOf(thrown)}`);
  }
  if (thrown instanceof SnoozeError) return release(thrown.delaySecs);
  if (interruption) return release(); // We stopped it, so the job is not to blame.
  if (thrown instanceof RetryAfterError) return failure(thrown, { retry_after_secs: thrown.delaySecs });
  return failure(thrown);
}

function unknownTask(task: string, delaySecs: number): Statement {
  if (delaySecs > 0) return release(delaySecs);
  return failure(`no handler for task ${JSON.stringify(task)}`, { retryable: false, reason: "handler_not_found" });
}
