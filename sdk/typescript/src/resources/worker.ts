import type { AnyTasks, Abortable, ExchangeReply, ExchangeRequest, JobStatus, LeasedJob } from "../types.js";
import type { Handlers, WorkerRunOptions, WorkerRunResult } from "../worker/options.js";
import { errorText, resultObject } from "../worker/reports.js";
import { runWorker } from "../worker/run.js";
import { Resource } from "./resource.js";

export interface LeaseOptions extends Abortable {
  /** At most 100. Default 1. */
  maxJobs?: number | undefined;
  /** How long a lease lasts without a heartbeat. Default 30. */
  leaseSecs?: number | undefined;
  /** How long to wait for a job, at most 30. Default 0. */
  waitSecs?: number | undefined;
}

export interface FailOptions {
  /** Default true. With false the job is dead-lettered at once. */
  retryable?: boolean | undefined;
  /** Replaces the job's backoff, this once. */
  retryAfterSecs?: number | undefined;
}

/** The calls made with the worker token. Most programs need only `run`, which makes the others on its own. */
export class WorkerResource<Tasks = AnyTasks> extends Resource {
  /**
   * Works a queue, for all tenants, until `signal` aborts. It then hands back the jobs that it has not started, and
   * gives running handlers `drainTimeoutMs` to finish. A job that is handed back loses no attempt.
   *
   * While the server is unreachable, handlers keep running and their outcomes are resent. It rejects only if the
   * options are invalid, or the server refuses the token or the queue's name.
   */
  run(queue: string, handlers: Handlers<Tasks>, options: WorkerRunOptions<Tasks> = {}): Promise<WorkerRunResult> {
    return runWorker(this.api, queue, handlers as Handlers, options as unknown as WorkerRunOptions);
  }

  /** Claims jobs. If the answer is lost, so are the jobs until their leases expire. */
  async lease(queue: string, { maxJobs, leaseSecs, waitSecs, signal }: LeaseOptions = {}): Promise<LeasedJob[]> {
    const input = { max_jobs: maxJobs, lease_secs: leaseSecs, wait_secs: waitSecs };
    return (await this.api.call("lease", { params: [queue], input, waitSecs, signal })).jobs;
  }

  /** Makes a lease last that long from now, and returns "running" or "cancelled". A lost one is a `ConflictError`. */
  async heartbeat({ job, lease_token }: LeasedJob, extendSecs: number): Promise<JobStatus> {
    const input = { lease_token, extend_secs: extendSecs };
    return (await this.api.call("heartbeat", { params: [job.id], input, repeatable: true })).status;
  }

  /** Reports a success. A result that is not an object is stored as `{"value": result}`. */
  async complete({ job, lease_token }: LeasedJob, result: unknown = {}): Promise<void> {
    const encoded = `{"lease_token":${JSON.stringify(lease_token)},"result":${resultObject(result)}}`;
    await this.api.call("complete", { params: [job.id], encoded, repeatable: true });
  }

  /** Reports a failure, described by a text or by what was thrown. */
  fail({ job, lease_token }: LeasedJob, error: unknown, options: FailOptions = {}): Promise<void> {
    const { retryable, retryAfterSecs } = options;
    const input = { lease_token, error: errorText(error), retryable, retry_after_secs: retryAfterSecs };
    return this.api.call("fail", { params: [job.id], input, repeatable: true });
  }

  /** Reports on many jobs and claims more, in one commit. The request is spelt as on the wire. */
  exchange(queue: string, input: ExchangeRequest, { signal }: Abortable = {}): Promise<ExchangeReply> {
    const repeatable = !input.max_jobs || input.resend === true;
    return this.api.call("exchange", { params: [queue], input, repeatable, waitSecs: input.wait_secs, signal });
  }
}
