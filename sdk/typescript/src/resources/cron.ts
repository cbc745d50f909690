import type { CreateCron } from "../generated/schemas.js";
import { checkNames, toWire } from "../input.js";
import { JOB_SETTING_NAMES, type JobSettings, jobToWire, type UntypedJobInput } from "../job-input.js";
import { everyItem, type ListOptions } from "../paging.js";
import type { AnyTasks, CronDefinition, CronSchedule, ListCronsResponse, TaskInput, UpcomingRuns } from "../types.js";
import type { IdempotentOptions } from "./jobs.js";
import { Resource } from "./resource.js";

export interface CronTiming {
  /** Unique for the tenant. */
  name: string;
  /** A crontab line, a shorthand such as `@daily`, or an interval such as `@every 90s`. */
  schedule: string;
  /** An IANA name. Default UTC. */
  timezone?: string | undefined;
}

export type CreateCronInput<Tasks = AnyTasks> = CronTiming & TaskInput<Tasks> & JobSettings;

const CRON_NAMES = new Set(["name", "schedule", "timezone", ...JOB_SETTING_NAMES]);

/** Manages the schedules that create jobs. */
export class CronResource<Tasks = AnyTasks> extends Resource {
  /** Creates a schedule. A name that is taken is a `ConflictError`. */
  async create(input: CreateCronInput<Tasks>): Promise<CronSchedule> {
    const { cron_id } = await this.api.call("createCron", { input: cronToWire(input) });
    return this.get(cron_id);
  }

  /** Creates a schedule or redefines the one of that name, keeping its pause, and its next run if the timing stays. */
  async upsert(input: CreateCronInput<Tasks>): Promise<CronDefinition> {
    return this.api.call("putCronByName", { params: [input.name], input: cronToWire(input) });
  }

  get(id: string): Promise<CronSchedule> {
    return this.api.call("getCron", { params: [id] });
  }

  /** Returns a schedule with its time zone and metadata. */
  getByName(name: string): Promise<CronDefinition> {
    return this.api.call("getCronByName", { params: [name] });
  }

  /** Returns a page of schedules. */
  async list(options: ListOptions = {}): Promise<ListCronsResponse> {
    return this.api.call("listCrons", { input: toWire<object>(options) });
  }

  /** Yields every schedule, fetching pages as they are needed. */
  iterate(options: ListOptions = {}): AsyncGenerator<CronSchedule, void> {
    return everyItem(options, this.list.bind(this), (page) => page.crons);
  }

  /** Returns the next times at which a schedule fires. */
  next(id: string, { count }: { count?: number | undefined } = {}): Promise<UpcomingRuns> {
    return this.api.call("previewCron", { params: [id], input: { count } });
  }

  /** Creates the schedule's job now, and returns its id. */
  async run(id: string, { idempotencyKey }: IdempotentOptions = {}): Promise<string> {
    return (await this.api.call("runCron", { params: [id], idempotencyKey })).job_id;
  }

  pause(id: string): Promise<void> {
    return this.api.call("pauseCron", { params: [id], repeatable: true });
  }

  /** Resumes from now: what was missed is not made up. */
  resume(id: string): Promise<void> {
    return this.api.call("resumeCron", { params: [id], repeatable: true });
  }

  /** Removes a schedule, and leaves its jobs alone. */
  delete(id: string): Promise<void> {
    return this.api.call("deleteCron", { params: [id] });
  }

  deleteByName(name: string): Promise<void> {
    return this.api.call("deleteCronByName", { params: [name] });
  }
}

function cronToWire(input: CronTiming & UntypedJobInput): CreateCron {
  checkNames("a schedule", input, CRON_NAMES);
  const { config, ...job } = jobToWire(input);
  // A schedule that was given no settings is read back with no config.
  const { queue, ...settings } = config ?? {};
  const hasSettings = Object.values(settings).some((value) => value !== undefined);
  const { name, schedule: cron_expr, timezone } = input;
  return { ...job, name, cron_expr, timezone, queue, config: hasSettings ? settings : undefined };
}
