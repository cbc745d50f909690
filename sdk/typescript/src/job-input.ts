import type { CreateJob } from "./generated/schemas.js";
import { checkFinite, checkNames, toTime } from "./input.js";
import { encode, listBody, within } from "./json.js";
import { MAX_ITEMS_BYTES } from "./limits.js";
import type { AnyTasks, BackoffStrategy, Dedupe, TaskInput } from "./types.js";

/** The settings that a schedule can give its jobs. Durations are whole seconds. */
export interface JobSettings {
  /** Default: the server's default queue. */
  queue?: string | undefined;
  /** Higher runs first. Default 0. */
  priority?: number | undefined;
  /** Attempts after the first. Default 3. */
  maxRetries?: number | undefined;
  /** Default "exponential". */
  retryBackoff?: BackoffStrategy | undefined;
  /** Default 60. */
  retryDelaySecs?: number | undefined;
  /** Default 3600. */
  retryMaxDelaySecs?: number | undefined;
  /** From 0 to 1. Default 0.1. */
  jitterFactor?: number | undefined;
  /** Seconds for an attempt. Default 300. Without `enforceTimeout` it is only for handlers to read. */
  timeout?: number | undefined;
  /** Fails an attempt that outlasts `timeout`, and aborts its handler's signal. */
  enforceTimeout?: boolean | undefined;
  /** What a queue's per-key limits and FIFO apply to. */
  key?: string | undefined;
  /** Keeps jobs that share a key, on one queue, from piling up. */
  dedupe?: Dedupe | undefined;
  /** For filters. */
  tags?: readonly string[] | undefined;
  /** Kept with the job for the application's own use. */
  metadata?: object | undefined;
}

export interface JobOptions extends JobSettings {
  /** Default: now. */
  runAt?: Date | string | undefined;
  /** The job is cancelled if it has not started by then. */
  startBy?: Date | string | undefined;
  /** A repeat gets the first job's id. It also lets the client resend the call when an answer is lost. */
  idempotencyKey?: string | undefined;
  /** The W3C trace that the job belongs to. Default: what the client's `traceparent` option returns. */
  traceparent?: string | undefined;
}

export type CreateJobInput<Tasks = AnyTasks> = TaskInput<Tasks> & JobOptions;

/** A job's input, whatever tasks its client declares. */
export type UntypedJobInput = { task: string; payload?: unknown } & JobOptions;

export const JOB_SETTING_NAMES = [
  "task",
  "payload",
  "queue",
  "priority",
  "maxRetries",
  "retryBackoff",
  "retryDelaySecs",
  "retryMaxDelaySecs",
  "jitterFactor",
  "timeout",
  "enforceTimeout",
  "key",
  "dedupe",
  "tags",
  "metadata",
] satisfies (keyof UntypedJobInput)[];

const JOB_NAMES = new Set([...JOB_SETTING_NAMES, "runAt", "startBy", "idempotencyKey", "traceparent"]);

export function jobToWire(input: UntypedJobInput, traceparent?: string): CreateJob {
  for (const name in input) checkFinite(name, input[name as keyof UntypedJobInput]);
  return {
    task_name: input.task,
    payload: input.payload as object | undefined,
    metadata: input.metadata,
    tags: input.tags,
    run_at: toTime("runAt", input.runAt),
    idempotency_key: input.idempotencyKey,
    dedupe: input.dedupe,
    traceparent: input.traceparent ?? traceparent,
    config: {
      queue: input.queue,
      priority: input.priority,
      max_retries: input.maxRetries,
      retry_backoff: input.retryBackoff,
      retry_delay_secs: input.retryDelaySecs,
      retry_max_delay_secs: input.retryMaxDelaySecs,
      jitter_factor: input.jitterFactor,
      timeout_secs: input.timeout,
      enforce_timeout: input.enforceTimeout,
      key: input.key,
      start_by: toTime("startBy", input.startBy),
    },
  };
}

/** Encodes a job at once, so that what the caller does to its payload afterwards changes nothing. */
export function encodeJob(input: UntypedJobInput, traceparent: string | undefined): string {
  checkNames("a job", input, JOB_NAMES);
  return within(MAX_ITEMS_BYTES, "the job", encode("the job", jobToWire(input, traceparent)));
}

export function jobsBody(jobs: readonly string[]): string {
  return listBody("jobs", jobs);
}
