import { extrasOf } from "../extras.js";
import { after } from "../timers.js";
import type { Job, LeasedJob } from "../types.js";
import { type Interruption, JobInterruptedError } from "./errors.js";
import { failure, release, type Statement } from "./reports.js";

/** A handler is stopped just before the server ends its lease, so that its error and last logs can be reported. */
const TIMEOUT_MARGIN_MS = 100;

/** The progress, as JSON, and the logs that have yet to be sent. */
export interface Notes {
  progress?: string;
  logs: string[];
}

/** A job from its claim until the server acknowledges its outcome. */
export class HeldJob {
  readonly job: Job;
  /** Whether the server enforces its timeout. */
  readonly timed: boolean;
  interruption: JobInterruptedError | undefined;
  notes: Notes | undefined;
  /** Whether earlier notes are in flight. */
  noting = false;
  followUps: string[] | undefined;
  outcome: Statement | undefined;

  readonly #subject: string;
  readonly #stopClock: (() => void) | undefined;
  #controller: AbortController | undefined;

  constructor({ job, lease_token }: LeasedJob) {
    this.job = job;
    this.#subject = `"job_id":${JSON.stringify(job.id)},"lease_token":${JSON.stringify(lease_token)}`;
    this.timed = extrasOf(job).enforce_timeout === true;
    if (this.timed) {
      this.#stopClock = after(job.config.timeout_secs * 1000 - TIMEOUT_MARGIN_MS, () => this.interrupt("timed_out"));
    }
  }

  /** Made on demand, since it costs more than all else here and many handlers never look. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.interruption) this.#controller.abort(this.interruption);
    return this.#controller.signal;
  }

  interrupt(kind: Interruption): void {
    this.#stopClock?.();
    this.interruption ??= new JobInterruptedError(kind);
    this.#controller?.abort(this.interruption);
  }

  conclude(outcome: Statement): void {
    this.#stopClock?.();
    this.outcome = outcome;
  }

  /** The outcome if the worker gives up on the job. Only its own timeout is held against it. */
  abandoned(): Statement {
    return this.interruption?.kind === "timed_out" ? failure(this.interruption) : release();
  }

  /** Returns the report, as JSON, that says this of the job. */
  report({ action, fields }: Statement): string {
    return `{${this.#subject},"action":"${action}"${fields}}`;
  }
}
