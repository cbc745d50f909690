#!/usr/bin/env node
import { InvalidInputError, messageOf } from "../errors.js";
import { type Command, HELP, parseCommand } from "./arguments.js";
import { copyQueue } from "./copy.js";
import { loadBullMQ } from "./library.js";
import { Redis } from "./redis.js";
import { findQueues, SourceQueue } from "./source.js";
import { dryRun, Server } from "./target.js";
import { printable, quote } from "./text.js";

const EXIT = { done: 0, failure: 1, usage: 2, incomplete: 7 };

async function run(command: Command): Promise<number> {
  const bullmq = loadBullMQ(process.cwd());
  const target = command.dryRun ? dryRun : await Server.connect(command.serverUrl);
  const redis = await Redis.connect(bullmq, command.redis);
  try {
    const sources = (await chooseQueues(redis, command)).map(
      ([name, queue]) => [new SourceQueue(redis, bullmq, command.prefix, name), queue] as const,
    );
    for (const [source] of sources) await source.mustExist();

    let status = EXIT.done;
    for (const [source, queue] of sources) {
      if (!(await copyQueue({ bullmq, source, target, queue, command }))) status = EXIT.incomplete;
    }
    return status;
  } finally {
    await redis.close();
  }
}

/** Pairs each queue's name in BullMQ with its name in QueueFlow. */
async function chooseQueues(redis: Redis, { all, prefix, queues }: Command): Promise<[string, string][]> {
  const found = all ? await findQueues(redis, prefix) : [];
  const chosen = [...new Map([...found.map((name) => [name, name] as const), ...queues])];
  if (chosen.length === 0) throw new InvalidInputError(`Redis has no queues with the prefix ${quote(prefix)}`);
  if (new Set(chosen.map(([, queue]) => queue)).size < chosen.length) {
    throw new InvalidInputError("two queues cannot be copied into one, where their deduplication keys would collide");
  }
  return chosen;
}

async function main(): Promise<number> {
  try {
    const command = parseCommand(process.argv.slice(2), process.env);
    if (command !== "help") return await run(command);
    console.log(HELP);
    return EXIT.done;
  } catch (error) {
    console.error(`queueflow-from-bullmq: ${printable(messageOf(error))}`);
    if (error instanceof InvalidInputError) return EXIT.usage;
    console.error("Running the command again is safe: it copies only what is missing.");
    return EXIT.failure;
  }
}

void main().then((status) => (process.exitCode = status));
