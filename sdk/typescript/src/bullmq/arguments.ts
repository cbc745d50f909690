import { unescape } from "node:querystring";
import { parseArgs } from "node:util";

import { InvalidInputError, messageOf } from "../errors.js";
import { checkRange } from "../input.js";
import { MAX_DELAY_SECS } from "../limits.js";
import type { RedisAddress } from "./redis.js";
import { quote } from "./text.js";

export const HELP = `Copies the waiting and delayed jobs and the schedulers of BullMQ queues to QueueFlow.
It changes nothing in Redis, and running it again copies only what is missing.
Run it in the application's folder, once its BullMQ workers have stopped.

Usage: queueflow-from-bullmq [flags] QUEUE[:NEW_NAME]...

  --all                  Every queue with the prefix, besides those named
  --dry-run              Say what would be copied and left, without contacting QueueFlow
  --redis-url URL        redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB]. Default: REDIS_URL
  --prefix PREFIX        BullMQ's prefix. Default: bull
  --server-url URL       Default: QUEUEFLOW_SERVER_URL, then http://localhost:8000
  --timezone ZONE        The workers' time zone, for patterns that name none. Default: UTC
  --custom-backoff SECS  Copy jobs that have a custom backoff, with this fixed one
  --no-pause             Do not pause a queue that is paused in BullMQ

The token is read from QUEUEFLOW_TOKEN.
Exit status: 0 all copied, 1 failure, 2 bad usage, 7 something was left behind.`;

const FLAGS = {
  all: { type: "boolean" },
  "dry-run": { type: "boolean" },
  "redis-url": { type: "string" },
  prefix: { type: "string" },
  "server-url": { type: "string" },
  timezone: { type: "string" },
  "custom-backoff": { type: "string" },
  "no-pause": { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

export interface Command {
  /** From the name in BullMQ to the name in QueueFlow. */
  queues: Map<string, string>;
  all: boolean;
  dryRun: boolean;
  redis: RedisAddress;
  prefix: string;
  serverUrl: string | undefined;
  timezone: string | undefined;
  customBackoffSecs: number | undefined;
  keepPause: boolean;
}

export function parseCommand(args: string[], env: NodeJS.ProcessEnv): Command | "help" {
  // Any other message about a misplaced URL would repeat its password.
  if (args.some((arg, i) => arg.includes("://") && !/^--(redis|server)-url(=|$)/.test(flagOf(args, i)))) {
    throw new InvalidInputError("a URL goes after --redis-url or --server-url");
  }
  try {
    const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    if (values.help) return "help";
    for (const [flag, value] of Object.entries(values)) {
      if (String(value).trim() === "") throw new Error(`--${flag} must not be blank`);
    }
    if (positionals.length === 0 && !values.all) throw new Error("name the queues to copy, or pass --all; see --help");
    const { timezone, "custom-backoff": backoff } = values;
    return {
      queues: new Map(positionals.map(parseQueue)),
      all: values.all ?? false,
      dryRun: values["dry-run"] ?? false,
      redis: parseRedisUrl(values["redis-url"] ?? env.REDIS_URL ?? ""),
      prefix: values.prefix ?? "bull",
      serverUrl: values["server-url"],
      timezone: timezone && new Intl.DateTimeFormat("en", { timeZone: timezone }).resolvedOptions().timeZone,
      customBackoffSecs: backoff ? checkRange("--custom-backoff", Number(backoff), 0, MAX_DELAY_SECS) : undefined,
      keepPause: !values["no-pause"],
    };
  } catch (cause) {
    throw new InvalidInputError(messageOf(cause), { cause });
  }
}

/** The flag that an argument is, or is the value of. */
function flagOf(args: string[], i: number): string {
  const [before = "", arg = ""] = [args[i - 1], args[i]];
  return arg.startsWith("-") || before.includes("=") ? arg : before;
}

/** BullMQ allows no colon in a queue's name. */
function parseQueue(text: string): [string, string] {
  const [, name, newName] = /^([^:]+)(?::([^:]+))?$/.exec(text) ?? [];
  if (!name) throw new Error(`${quote(text)} is neither QUEUE nor QUEUE:NEW_NAME`);
  return [name, newName ?? name];
}

function parseRedisUrl(text: string): RedisAddress {
  if (text.trim() === "") throw new Error("pass --redis-url, or set REDIS_URL");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A bare /, ? or # in a password would make a host of what comes before it.
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*(\?[^@]*)?$/.test(afterHost(url))) {
    throw new Error("the Redis URL must be redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB], with the password URL-encoded");
  }
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || 6379),
    username: unescape(url.username),
    password: unescape(url.password) || (url.searchParams.get("password") ?? ""),
    db: Number(url.pathname.slice(1) || url.searchParams.get("db")),
    tls: url.protocol === "rediss:",
  };
}

const afterHost = (url: URL): string => url.pathname + url.search + url.hash;
