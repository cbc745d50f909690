import { createRequire } from "node:module";
import { join } from "node:path";

import { InvalidInputError } from "../errors.js";

/** The major versions whose layout in Redis we know. */
const MAJORS = [5, 6];

export interface RedisClient {
  call(command: string, args: (string | number)[]): Promise<unknown>;
}

export interface RedisConnection {
  readonly client: Promise<RedisClient>;
  on(event: "error", listener: (error: unknown) => void): void;
  close(force: boolean): Promise<void>;
}

/**
 * What we use of BullMQ. Its `Queue` is not among it: the constructor writes to Redis, counting and listing jobs
 * delete old markers, and listing schedulers deletes broken ones.
 */
export interface BullMQ {
  RedisConnection: new (options: object, extra: { blocking: boolean; skipVersionCheck: boolean }) => RedisConnection;
  QueueKeys: new (prefix: string) => { toKey(queue: string, type: string): string };
  getNextMillis(after: number, repeat: { pattern: string; tz: string }): number | undefined;
}

/** Loads the BullMQ that an application in the folder would. */
export function loadBullMQ(folder: string): BullMQ {
  const load = createRequire(join(folder, "package.json"));
  let version: string;
  try {
    ({ version } = load("bullmq/package.json") as { version: string });
  } catch (cause) {
    const advice = "run this in the application's folder, or run npm install bullmq ioredis";
    throw new InvalidInputError(`bullmq is not installed in ${folder}; ${advice}`, { cause });
  }
  if (!MAJORS.includes(parseInt(version))) {
    throw new InvalidInputError(`bullmq ${version} is installed, and only ${MAJORS.join(" and ")} are supported`);
  }
  return load("bullmq") as BullMQ;
}
