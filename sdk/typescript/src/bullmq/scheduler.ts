import { createHash } from "node:crypto";

import type { CreateCronInput } from "../resources/cron.js";
import { type Context, optionsOf, TAG } from "./context.js";
import { retriesOf } from "./retries.js";
import { checkName, Left, payloadOf } from "./rules.js";
import type { SourceQueue } from "./source.js";
import type { StoredJob } from "./stored.js";
import { timingOf } from "./timing.js";
import type { Entry } from "./walk.js";

const TIMING_FIELDS = ["pattern", "every", "tz", "limit", "startDate", "endDate"] as const;

/** Returns the schedule for a job scheduler or a legacy repeatable job, or throws `Left`. */
export async function translateScheduler(entry: Entry, context: Context): Promise<CreateCronInput> {
  const { source, queue } = context;
  const stored = await source.fields(`repeat:${entry.id}`, "name", "data", "opts", "ic", ...TIMING_FIELDS);
  const job = await nextJobOf(entry, source);

  // Only a scheduler counts its iterations. A repeatable job has no template, and passes its data from job to job.
  let payload: string;
  if (stored.ic) payload = payloadOf(stored.data ?? "");
  else if (job) payload = payloadOf(job.data, job.dataBytes);
  else throw new Left("its next job, which alone holds its data, is gone");

  const options = optionsOf(job?.options ?? stored.opts ?? "{}");
  const repeat = { ...options.repeat, ...stored };
  return {
    name: checkName("its id, with the queue's name before it,", `${source.name}:${entry.id}`),
    task: checkName("its jobs' name", stored.name ?? job?.name ?? ""),
    ...timingOf(repeat, job && repeat.every ? occurrenceOf(job) : entry.score, context),
    ...retriesOf(options, 0, context),
    payload: JSON.parse(payload) as object,
    queue,
    priority: -(options.priority ?? 0),
    tags: [TAG],
    metadata: { bullmq_scheduler: source.keyPrefix + entry.id },
  };
}

/** The time that a scheduler made a job for. Its id ends in that time, less the offset of a legacy interval. */
export function occurrenceOf({ id, createdAt, options }: StoredJob): number {
  const { delay = 0, repeat } = optionsOf(options);
  return repeat?.every && delay > 0 ? createdAt + delay : Number(id.slice(id.lastIndexOf(":") + 1));
}

async function nextJobOf({ id, score }: Entry, source: SourceQueue): Promise<StoredJob | undefined> {
  // The oldest repeatables are keyed name:jobId:endDate:tz:pattern, and their jobs' ids hold a digest of that.
  const [name = "", jobId = ""] = id.split(":");
  for (const owner of new Set([id, md5(name + jobId + md5(id)), md5(name + md5(id))])) {
    const job = await source.job(`repeat:${owner}:${score}`);
    if (job) return job;
  }
  return undefined;
}

const md5 = (text: string): string => createHash("md5").update(text).digest("hex");
