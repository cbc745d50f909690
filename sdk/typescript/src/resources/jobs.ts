import { createBatch } from "../batch.js";
import type * as wire from "../generated/schemas.js";
import { type Enqueued, Grouper } from "../grouper.js";
import { changes, follow } from "../http/events.js";
import { type Input, toWire } from "../input.js";
import { type CreateJobInput, encodeJob } from "../job-input.js";
import { LONG_POLL_SECS } from "../limits.js";
import { everyItem, type ListOptions } from "../paging.js";
import type {
  Abortable,
  AnyTasks,
  CreateBatchJobsResponse,
  Explanation,
  Job,
  JobHistory,
  ListJobsResponse,
} from "../types.js";
import { type WaitOptions, waitUntilFinal } from "../wait.js";
import { Resource } from "./resource.js";

export type ListJobsOptions = ListOptions & Omit<Input<wire.ListJobsQuery>, "status">;
export type CancelJobsFilter = Input<wire.CancelJobs>;
export type DeleteJobsFilter = Input<wire.DeleteJobs>;

export interface IdempotentOptions {
  /** A repeat creates nothing and gets the first answer. It also lets the client resend the call. */
  idempotencyKey?: string | undefined;
}

const isFinal = ({ status }: Job): boolean => status === "completed" || status === "failed" || status === "cancelled";

/** Creates, reads and acts on the tenant's jobs. */
export class JobsResource<Tasks = AnyTasks> extends Resource {
  readonly #grouper = new Grouper(this.api, "jobs");

  /** Creates a job, and fetches it with a second request. */
  async create(input: CreateJobInput<Tasks>): Promise<Job> {
    return this.get(await this.enqueue(input));
  }

  /**
   * Creates a job, and returns its id once it is committed. Concurrent calls share requests, and each still succeeds
   * or fails by itself. After a `ConnectionError` the job may exist; with an `idempotencyKey` it is safe to call again.
   */
  async enqueue(input: CreateJobInput<Tasks>): Promise<string> {
    return (await this.submit(input)).id;
  }

  /** Is `enqueue` for callers who need to know whether the job is new. */
  async submit(input: CreateJobInput<Tasks>): Promise<Enqueued> {
    return await this.#grouper.create(encodeJob(input, this.api.traceparent()), input.idempotencyKey);
  }

  /**
   * Creates up to 1000 jobs and 2 MiB all or not at all. A larger batch is split, and a `PartialBatchError` tells how
   * far it got. Under an `idempotencyKey`, a repeat creates only the parts that are missing.
   */
  async createBatch(
    inputs: readonly CreateJobInput<Tasks>[],
    { idempotencyKey }: IdempotentOptions = {},
  ): Promise<CreateBatchJobsResponse> {
    const ids = await createBatch(this.api, inputs, idempotencyKey);
    return { job_ids: ids, count: ids.length };
  }

  get(id: string): Promise<Job> {
    return this.api.call("getJob", { params: [id] });
  }

  /** Returns a page of the matching jobs, newest first unless `orderBy` says otherwise. */
  async list(options: ListJobsOptions = {}): Promise<ListJobsResponse> {
    return this.api.call("listJobs", { input: toWire<object>(options) });
  }

  /** Yields every matching job, fetching pages as they are needed. */
  iterate(options: ListJobsOptions = {}): AsyncGenerator<Job, void> {
    return everyItem(options, this.list.bind(this), (page) => page.jobs);
  }

  /** Returns a job's deliveries with their logs, oldest first, and its latest progress. */
  attempts(id: string): Promise<JobHistory> {
    return this.api.call("listAttempts", { params: [id] });
  }

  /** Says why a job is not running. */
  explain(id: string): Promise<Explanation> {
    return this.api.call("explainJob", { params: [id] });
  }

  /** Returns the job once it has ended. One that failed or was cancelled is not an error: look at its status. */
  waitFor(id: string, options: WaitOptions = {}): Promise<Job> {
    const waitSecs = LONG_POLL_SECS;
    return waitUntilFinal<Job>(
      {
        kind: "job",
        id,
        isFinal,
        look: (signal) => this.api.call("getJob", { params: [id], signal }),
        wait: (signal) =>
          this.api.call("waitForJob", { params: [id], input: { wait_secs: waitSecs }, waitSecs, signal }),
      },
      options,
    );
  }

  /**
   * Yields the job as it stands and again whenever its status changes, until it has ended. A short-lived status may be
   * missed. A broken stream is reopened.
   */
  watch(id: string, { signal }: Abortable = {}): AsyncGenerator<Job, void> {
    const states = follow(this.api, "watchJob", () => ({ params: [id], signal }));
    return changes<Job>(states, (job) => `${job.status} ${job.delivery_count}`, isFinal);
  }

  /** Cancels a job that has not ended. A worker that is running it finds out at its next heartbeat. */
  cancel(id: string): Promise<void> {
    return this.api.call("cancelJob", { params: [id] });
  }

  /** Cancels up to `limit` unfinished jobs that match, oldest first, and returns how many. */
  async cancelMany(filter: CancelJobsFilter = {}): Promise<number> {
    return (await this.api.call("cancelJobs", { input: toWire<wire.CancelJobs>(filter) })).cancelled;
  }

  /** Makes a job that is delayed, or waiting for a retry, due now. */
  promote(id: string): Promise<void> {
    return this.api.call("promoteJob", { params: [id] });
  }

  /** Removes a job that has ended, with its attempts, logs and dead letter. */
  delete(id: string): Promise<void> {
    return this.api.call("deleteJob", { params: [id] });
  }

  /** Removes up to `limit` finished jobs that match, and returns how many. The server refuses an empty filter. */
  async deleteMany(filter: DeleteJobsFilter): Promise<number> {
    return (await this.api.call("deleteJobs", { input: toWire<wire.DeleteJobs>(filter) })).deleted;
  }
}
