import { InvalidInputError } from "../errors.js";
import type { QueueSettings } from "../types.js";
import type { BullMQ } from "./library.js";
import type { Redis } from "./redis.js";
import { readJobs, type StoredJob } from "./stored.js";
import { quote } from "./text.js";
import { type Entry, walk } from "./walk.js";

/**
 * Where unfinished jobs are, in the order that BullMQ would run them. Version 5 renames `wait` to `paused` during a
 * pause, and version 6 puts what it finds there first.
 */
export const STATES = ["active", "paused", "wait", "prioritized", "delayed", "waiting-children"] as const;
export type State = (typeof STATES)[number];
type Collection = State | "repeat" | "failed";

export const isList = (name: Collection): boolean => name === "active" || name === "paused" || name === "wait";

/** Returns the names of the queues that have a prefix. */
export async function findQueues(redis: Redis, prefix: string): Promise<string[]> {
  const pattern = `${prefix.replace(/[\\*?[\]]/g, "\\$&")}:*:meta`;
  const names = new Set<string>();
  let cursor = "0";
  do {
    const [next, keys] = await redis.call<[string, string[]]>("SCAN", cursor, "MATCH", pattern, "COUNT", 10_000);
    for (const key of keys) names.add(key.slice(prefix.length + 1, -":meta".length));
    cursor = next;
  } while (cursor !== "0");
  return [...names].filter((name) => !name.includes(":")).sort();
}

/** Reads one BullMQ queue. */
export class SourceQueue {
  /** Starts each of the queue's keys, as in `bull:emails:`. */
  readonly keyPrefix: string;

  constructor(
    private readonly redis: Redis,
    bullmq: BullMQ,
    private readonly prefix: string,
    readonly name: string,
  ) {
    this.keyPrefix = new bullmq.QueueKeys(prefix).toKey(name, "");
  }

  async mustExist(): Promise<void> {
    if ((await this.redis.call("EXISTS", `${this.keyPrefix}meta`, `${this.keyPrefix}id`)) === 0) {
      throw new InvalidInputError(`Redis has no queue ${quote(this.name)} with the prefix ${quote(this.prefix)}`);
    }
  }

  /** Returns the pause, and the limits that `setGlobalConcurrency` and `setGlobalRateLimit` store. */
  async controls(): Promise<{ paused: boolean; limits: QueueSettings }> {
    const { paused, concurrency, max, duration } = await this.fields(
      "meta",
      "paused",
      "concurrency",
      "max",
      "duration",
    );
    const limits: QueueSettings = {};
    if (Number(concurrency) > 0) limits.concurrency = Number(concurrency);
    if (Number(max) > 0 && duration) limits.rate = { limit: Number(max), per_secs: Number(duration) / 1000 };
    return { paused: paused !== undefined, limits };
  }

  /** Returns those of a hash's fields that it has. */
  async fields<Name extends string>(key: string, ...names: Name[]): Promise<Partial<Record<Name, string>>> {
    const values = await this.redis.call<(string | null)[]>("HMGET", this.keyPrefix + key, ...names);
    const fields: Partial<Record<Name, string>> = {};
    names.forEach((name, i) => typeof values[i] === "string" && (fields[name] = values[i]));
    return fields;
  }

  async count(...names: Collection[]): Promise<number> {
    const sizes = names.map((name) => this.redis.call<number>(isList(name) ? "LLEN" : "ZCARD", this.keyPrefix + name));
    return (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
  }

  /** Does the work, and says whether no job or scheduler came, went or moved meanwhile. */
  unchangedDuring(work: () => Promise<void>): Promise<boolean> {
    const keys = [...STATES, "repeat"].map((name) => this.keyPrefix + name);
    return this.redis.unchangedDuring(keys, work);
  }

  /** Yields a collection's entries, the first to run first. */
  entries(name: Collection, pageSize: number): AsyncGenerator<Entry[], void> {
    const key = this.keyPrefix + name;
    return walk(
      (offset, count) => (isList(name) ? this.#list(key, offset, count) : this.#set(key, offset, count)),
      pageSize,
    );
  }

  /** Yields the jobs of some entries, each with its score, a few megabytes at a time. */
  async *jobs(entries: Entry[]): AsyncGenerator<[StoredJob, number][], void> {
    for (let rest = entries; rest.length > 0;) {
      const ids = rest.map(({ id }) => id);
      const jobs = await readJobs(this.redis, this.keyPrefix, ids);
      yield jobs.flatMap((job, i) => (job ? [[job, rest[i]?.score ?? 0]] : []));
      rest = rest.slice(jobs.length);
    }
  }

  async job(id: string): Promise<StoredJob | undefined> {
    return (await readJobs(this.redis, this.keyPrefix, [id]))[0];
  }

  /** Workers take from a list's right end. */
  async #list(key: string, offset: number, count: number): Promise<Entry[]> {
    const ids = await this.redis.call<string[]>("LRANGE", key, -offset - count, -offset - 1);
    return ids.reverse().map((id) => ({ id, score: 0 }));
  }

  async #set(key: string, offset: number, count: number): Promise<Entry[]> {
    const reply = await this.redis.call<unknown[]>("ZRANGE", key, offset, offset + count - 1, "WITHSCORES");
    // RESP3 nests each member with its score.
    const flat = reply.flat();
    return Array.from({ length: flat.length / 2 }, (_, i) => ({
      id: String(flat[2 * i]),
      score: Number(flat[2 * i + 1]),
    }));
  }
}
