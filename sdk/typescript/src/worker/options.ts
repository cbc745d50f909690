import { InvalidInputError } from "../errors.js";
import { checkNames, checkRange } from "../input.js";
import type { CreateJobInput } from "../job-input.js";
import type { JsonObject } from "../json.js";
import { LONG_POLL_SECS, MAX_DELAY_SECS, MAX_LEASE_SECS } from "../limits.js";
import type { Abortable, AnyTasks, Job } from "../types.js";

/** A handler's link to its worker. None of it waits for the server. */
export interface WorkerContext<Tasks = AnyTasks> {
  /** Aborts, with a `JobInterruptedError`, if the job is cancelled, lost or out of time, or the worker must stop. */
  readonly signal: AbortSignal;
  /** The W3C trace of the job's producer. */
  readonly traceparent: string | undefined;
  /** Records any JSON of up to 16 KiB, for `jobs.attempts` to read. A later value replaces one not yet sent. */
  readonly progress: (value: unknown) => void;
  /** Adds a line to the attempt's log, formatted as by `console.log` and cut to 1 KiB. */
  readonly log: (...values: unknown[]) => void;
  /** Has a job created in the commit that completes this one, and not at all if it ends otherwise. At most 100. */
  readonly followUp: (input: CreateJobInput<Tasks>) => void;
}

/** What it returns is the job's result, and what it throws fails the attempt. */
export type WorkerHandler<Payload = JsonObject, Tasks = AnyTasks> = (
  job: Job<Payload>,
  ctx: WorkerContext<Tasks>,
) => unknown;

/** A handler for each task that the worker serves. */
export type Handlers<Tasks = AnyTasks> = { [Name in keyof Tasks]?: WorkerHandler<Tasks[Name], Tasks> };

export interface WorkerRunOptions<Tasks = AnyTasks> extends Abortable {
  /** Handlers running at once. Default 1. */
  concurrency?: number | undefined;
  /** Jobs claimed ahead of a free handler. It speeds up short jobs, but they wait behind slow ones. Default 0. */
  prefetch?: number | undefined;
  /** How long a silent worker keeps its jobs, from 1 to 3600. Each gets three heartbeats in that time. Default 30. */
  leaseSecs?: number | undefined;
  /** The longest wait of one poll, which is also kept to a third of `leaseSecs`. Default 20. */
  waitSecs?: number | undefined;
  /** How long running handlers get to finish once `signal` aborts. Default 30000. */
  drainTimeoutMs?: number | undefined;
  /** Handles every task that has no handler of its own. */
  fallback?: WorkerHandler<JsonObject, Tasks> | undefined;
  /** Hands a job with no handler back for this long, for rolling deploys. By default it is dead-lettered. */
  unknownTaskDelaySecs?: number | undefined;
  /** Is told of outages, lost leases and refused reports, but not of handlers' failures. Default: `console.warn`. */
  onError?: ((error: Error, job?: Job) => unknown) | undefined;
}

export interface WorkerRunResult {
  /** The jobs whose handlers were cut short by the stop, and those that could not be reported. */
  unfinished: Job[];
}

const OPTION_NAMES = new Set<keyof WorkerRunOptions>([
  "concurrency",
  "prefetch",
  "leaseSecs",
  "waitSecs",
  "signal",
  "drainTimeoutMs",
  "fallback",
  "unknownTaskDelaySecs",
  "onError",
]);

/** The arguments of a run, checked and with their defaults. */
export interface WorkerSettings {
  queue: string;
  handlerFor: (task: string) => WorkerHandler | undefined;
  concurrency: number;
  prefetch: number;
  leaseSecs: number;
  waitSecs: number;
  drainTimeoutMs: number;
  unknownTaskDelaySecs: number;
  warn: (error: unknown, job?: Job) => void;
}

export function workerSettings(queue: string, handlers: Handlers, options: WorkerRunOptions): WorkerSettings {
  checkNames("a worker", options, OPTION_NAMES);
  // A Map, so that a task named "constructor" finds nothing that objects inherit.
  const byTask = new Map(Object.entries(handlers));
  for (const [task, handler] of byTask) {
    if (typeof handler !== "function") throw new InvalidInputError(`the handler of "${task}" is not a function`);
  }
  const { fallback, onError = warnOnConsole } = options;
  const tell = async (error: unknown, job?: Job): Promise<unknown> => await onError(error as Error, job);
  return {
    queue,
    handlerFor: (task) => byTask.get(task) ?? fallback,
    concurrency: Math.floor(checkRange("concurrency", options.concurrency ?? 1, 1, Number.MAX_SAFE_INTEGER)),
    prefetch: Math.floor(checkRange("prefetch", options.prefetch ?? 0, 0, Number.MAX_SAFE_INTEGER)),
    leaseSecs: Math.ceil(checkRange("leaseSecs", options.leaseSecs ?? 30, 1, MAX_LEASE_SECS)),
    waitSecs: checkRange("waitSecs", options.waitSecs ?? LONG_POLL_SECS, 0),
    drainTimeoutMs: checkRange("drainTimeoutMs", options.drainTimeoutMs ?? 30_000, 0),
    unknownTaskDelaySecs: checkRange("unknownTaskDelaySecs", options.unknownTaskDelaySecs ?? 0, 0, MAX_DELAY_SECS),
    // A fault in the listener must not strand the jobs that we hold.
    warn: (error, job) => void tell(error, job).catch(console.error),
  };
}

function warnOnConsole(error: Error, job?: Job): void {
  console.warn("queueflow:", job ? `job ${job.id}: ${error.message}` : error.message);
}
