import type { Command } from "./arguments.js";
import type { BullMQ } from "./library.js";
import { parse } from "./rules.js";
import type { SourceQueue } from "./source.js";
import type { Target } from "./target.js";

/** Is on every copied job, and on the jobs of copied schedules. */
export const TAG = "from-bullmq";

/** One queue's move. */
export interface Move {
  bullmq: BullMQ;
  source: SourceQueue;
  target: Target;
  /** The name in QueueFlow. */
  queue: string;
  command: Command;
}

export interface Context extends Move {
  /** Records that the job or scheduler at hand is copied, but not exactly. */
  note(what: string): void;
}

/** What we read of BullMQ's options for a job. */
export interface JobOptions {
  attempts?: number | string;
  backoff?: number | { type?: string; delay?: number | string; jitter?: number | string };
  priority?: number;
  delay?: number;
  repeat?: Repeat;
}

/** Numbers are text where they come from a scheduler's hash. */
export interface Repeat {
  pattern?: string;
  every?: number | string;
  tz?: string;
  utc?: boolean;
  limit?: number | string;
  startDate?: number | string;
  endDate?: number | string;
}

export function optionsOf(json: string): JobOptions {
  return Object(parse("opts", json)) as JobOptions;
}
