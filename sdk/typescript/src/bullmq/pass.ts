import { MAX_ITEMS } from "../limits.js";
import type { Context, Move } from "./context.js";
import { translateJob } from "./job.js";
import { Progress } from "./progress.js";
import type { Report } from "./report.js";
import { Left } from "./rules.js";
import { occurrenceOf, translateScheduler } from "./scheduler.js";
import { type State, STATES } from "./source.js";
import type { StoredJob } from "./stored.js";
import type { Entry } from "./walk.js";

const SCHEDULERS_AT_ONCE = 16;

interface Copy {
  id: string;
  json: string;
}

/** One reading of a queue, from end to end. */
export class Pass {
  readonly #context: Context;
  readonly #report: Report;
  /** For each scheduler, the time after which its runs are the schedule's to make, and not jobs to copy. */
  readonly #handovers = new Map<string, number>();

  constructor(move: Move, report: Report) {
    this.#context = { ...move, note: (what) => report.note(what) };
    this.#report = report;
  }

  async run(): Promise<void> {
    const { source } = this.#context;
    const progress = new Progress(source.name, await source.count("repeat", ...STATES));
    try {
      for await (const entries of source.entries("repeat", SCHEDULERS_AT_ONCE)) {
        await Promise.all(entries.map((entry) => this.#copyScheduler(entry)));
        progress.add(entries.length);
      }
      // The next page is read while this one is stored. To store two at once would mix their order.
      const pages = this.#pages(progress);
      for (let page = await pages.next(); !page.done;) {
        [, page] = await Promise.all([this.#store(page.value), pages.next()]);
      }
    } finally {
      progress.clear();
    }
  }

  async #copyScheduler(entry: Entry): Promise<void> {
    try {
      const input = await translateScheduler(entry, this.#context);
      const { since, existing } = await this.#context.target.createSchedule(input);
      const origin = existing?.metadata.bullmq_scheduler;
      if (origin && origin !== this.#context.source.keyPrefix + entry.id) {
        throw new Left("a scheduler with another prefix has taken its name");
      }
      if (existing && (existing.cron_expr !== input.schedule || existing.task_name !== input.task)) {
        this.#report.note("schedules exist with another timing or task, and were not changed");
      }
      this.#handovers.set(entry.id, since);
      this.#report.record("scheduler", entry.id, existing ? "existed" : "copied");
    } catch (error) {
      if (!(error instanceof Left)) throw error;
      // Its next job stays with it.
      this.#handovers.set(entry.id, toSecond(entry.score) - 1);
      this.#report.record("scheduler", entry.id, error);
    }
  }

  async *#pages(progress: Progress): AsyncGenerator<Copy[], void> {
    const { source } = this.#context;
    for (const state of STATES) {
      for await (const entries of source.entries(state, MAX_ITEMS)) {
        for await (const jobs of source.jobs(entries)) {
          yield jobs.flatMap(([job, score]) => this.#translate(job, state, score) ?? []);
        }
        progress.add(entries.length);
      }
    }
  }

  #translate(job: StoredJob, state: State, score: number): Copy | undefined {
    try {
      const handover = job.scheduler === undefined ? undefined : this.#handovers.get(job.scheduler);
      if (state !== "active" && handover !== undefined && toSecond(occurrenceOf(job)) > handover) return undefined;
      return { id: job.id, json: translateJob(job, state, score, this.#context) };
    } catch (error) {
      if (!(error instanceof Left)) throw error;
      this.#report.record("job", job.id, error);
      return undefined;
    }
  }

  async #store(copies: Copy[]): Promise<void> {
    const outcomes = await this.#context.target.createJobs(copies.map(({ json }) => json));
    outcomes.forEach((outcome, i) => this.#report.record("job", copies[i]?.id ?? "", outcome));
  }
}

/** Schedules fire on whole seconds. */
const toSecond = (time: number): number => Math.floor(time / 1000) * 1000;
