import { BadRequestError, ConflictError } from "../errors.js";
import { Api } from "../http/api.js";
import { checkAnswers } from "../http/reply.js";
import { retry } from "../http/retry.js";
import { jobsBody } from "../job-input.js";
import { halves, splitIntoRequests } from "../limits.js";
import { settingsFrom } from "../options.js";
import { type CreateCronInput, CronResource } from "../resources/cron.js";
import type { CronDefinition, QueueSettings } from "../types.js";
import { TAG } from "./context.js";
import { Left } from "./rules.js";

/** Outlasts a server's restart of a few seconds. */
const RESENDS = 6;

export type Outcome = "copied" | "existed" | Left;

export interface Target {
  /** Whether an earlier run has put jobs on the queue. */
  hasCopies(queue: string): Promise<boolean>;
  pause(queue: string): Promise<void>;
  /** Sets those of the limits that the queue lacks. */
  limit(queue: string, limits: QueueSettings): Promise<void>;
  /** Creates encoded jobs in their order, and returns an outcome for each. */
  createJobs(jobs: string[]): Promise<Outcome[]>;
  /** Creates a schedule, or throws `Left`. One that exists is not changed, but returned. */
  createSchedule(input: CreateCronInput): Promise<{ since: number; existing?: CronDefinition }>;
}

export const dryRun: Target = {
  hasCopies: () => Promise.resolve(false),
  pause: () => Promise.resolve(),
  limit: () => Promise.resolve(),
  createJobs: (jobs) => Promise.resolve(jobs.map(() => "copied")),
  createSchedule: () => Promise.resolve({ since: Date.now() }),
};

export class Server implements Target {
  private constructor(private readonly api: Api) {}

  static async connect(baseUrl: string | undefined): Promise<Server> {
    const api = new Api(settingsFrom({ baseUrl, maxRetries: RESENDS }));
    // A wrong address or token is reported at once, not after the resends.
    await api.call("whoami", { repeatable: false });
    return new Server(api);
  }

  async hasCopies(queue: string): Promise<boolean> {
    return (await this.api.call("listJobs", { input: { queue, tag: TAG, limit: 1 } })).jobs.length > 0;
  }

  async pause(queue: string): Promise<void> {
    await this.api.call("pauseQueue", { params: [queue], input: {}, repeatable: true });
  }

  async limit(queue: string, limits: QueueSettings): Promise<void> {
    const current = await this.api.call("getQueueSettings", { params: [queue] });
    await this.api.call("putQueueSettings", { params: [queue], input: { ...limits, ...current } });
  }

  async createJobs(jobs: string[]): Promise<Outcome[]> {
    return this.#sendInTurn(splitIntoRequests(jobs, (job) => job));
  }

  async createSchedule(input: CreateCronInput): Promise<{ since: number; existing?: CronDefinition }> {
    const cron = new CronResource(this.api);
    try {
      return { since: (await retry(RESENDS, () => cron.create(input))).created_at.getTime() };
    } catch (error) {
      if (error instanceof BadRequestError) throw refusal(error.message);
      if (!(error instanceof ConflictError)) throw error;
      const existing = await cron.getByName(input.name);
      return { since: existing.created_at.getTime(), existing };
    }
  }

  async #sendInTurn(parts: string[][]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const part of parts) outcomes.push(...(await this.#send(part)));
    return outcomes;
  }

  async #send(jobs: string[]): Promise<Outcome[]> {
    try {
      const { results } = await this.api.call("createEach", { encoded: jobsBody(jobs), repeatable: true });
      checkAnswers(results, jobs.length);
      return results.map(({ job_id, duplicate, error = "" }) => {
        if (!job_id) return refusal(error);
        return duplicate ? "existed" : "copied";
      });
    } catch (error) {
      if (!(error instanceof BadRequestError)) throw error;
      return jobs.length > 1 ? this.#sendInTurn(halves(jobs)) : [refusal(error.message)];
    }
  }
}

const refusal = (message: string): Left => new Left(`QueueFlow refused it: ${message}`);
