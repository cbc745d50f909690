import { createHash } from "node:crypto";

import { encodeJob } from "../job-input.js";
import { MAX_DELAY_SECS } from "../limits.js";
import type { Dedupe } from "../types.js";
import { type Context, optionsOf, TAG } from "./context.js";
import { retriesOf } from "./retries.js";
import { checkName, Left, nameFault, payloadOf } from "./rules.js";
import { isList, type State } from "./source.js";
import type { StoredJob } from "./stored.js";
import { quote } from "./text.js";

/** A delayed job's score is its due time in milliseconds times this, plus a counter. */
const DELAY_SCALE = 0x1000;
const LATEST_DUE = Date.UTC(9999, 0);

/** Returns the request for a job's copy, as JSON, or throws `Left`. */
export function translateJob(job: StoredJob, state: State, score: number, context: Context): string {
  if (state === "active") throw new Left("it is active: a worker holds it, or died holding it");
  if (state === "waiting-children" || job.inFlow) throw new Left("it is part of a flow");
  if (job.doom) throw new Left(`BullMQ is about to fail it: ${quote(job.doom)}`);

  const task = checkName("its name", job.name);
  const payload = payloadOf(job.data, job.dataBytes);
  const rest = encodeJob(
    {
      task,
      queue: context.queue,
      // The list runs before every prioritised job, and a stalled job goes there whatever its priority.
      priority: isList(state) ? 0 : -job.priority,
      runAt: state === "delayed" ? runAtOf(score) : undefined,
      idempotencyKey: keyOf(job, context.source.keyPrefix),
      tags: [TAG],
      metadata: { bullmq_id: job.id },
      ...retriesOf(optionsOf(job.options), job.attemptsMade, context),
      dedupe: dedupeOf(job, context),
    },
    undefined,
  );
  return `{"payload":${payload},${rest.slice(1)}`;
}

/** An id may be used in another queue, and again in this one once its job is gone. The time tells those jobs apart. */
function keyOf({ id, createdAt }: StoredJob, keyPrefix: string): string {
  const digest = createHash("sha256").update(keyPrefix).update(id).digest("base64url");
  return `bullmq:${createdAt}:${digest.slice(0, 22)}`;
}

/** BullMQ puts an overdue job behind those that wait. A time in the past would put it before them. */
function runAtOf(score: number): Date | undefined {
  const due = Math.floor(score / DELAY_SCALE);
  if (due > LATEST_DUE) throw new Left("it is due after the year 9998");
  return due > Date.now() ? new Date(due) : undefined;
}

function dedupeOf({ holds }: StoredJob, context: Context): Dedupe | undefined {
  if (!holds) return undefined;
  const { key, ms } = holds;
  if (nameFault(key)) {
    context.note("deduplication ids were dropped, as they are not valid keys");
    return undefined;
  }
  return ms < 0 ? { key } : { key, mode: "throttle", secs: Math.min(ms / 1000, MAX_DELAY_SECS) };
}
