import { messageOf } from "../errors.js";
import type { BullMQ, RedisClient, RedisConnection } from "./library.js";

const TIMEOUT_MS = 30_000;

export interface RedisAddress {
  host: string;
  port: number;
  username: string;
  password: string;
  db: number;
  tls: boolean;
}

/** Every command that we send. None writes, and neither does the one script. */
type Command =
  ("SCAN" | "EXISTS" | "EVAL" | "HMGET") | ("LLEN" | "LRANGE" | "ZCARD" | "ZRANGE") | ("WATCH" | "MULTI" | "EXEC");

/** One connection, whose errors never hold the password. */
export class Redis {
  private constructor(
    private readonly connection: RedisConnection,
    private readonly client: RedisClient,
    private readonly address: RedisAddress,
  ) {}

  static async connect(bullmq: BullMQ, address: RedisAddress): Promise<Redis> {
    const { db, tls, ...login } = address;
    const options = {
      ...login,
      tls: tls ? { servername: /[a-z]/i.test(login.host) ? login.host : undefined } : undefined,
      family: 0,
      commandTimeout: TIMEOUT_MS,
      // A new connection would have forgotten what this one watches.
      retryStrategy: null,
      // Both checks send INFO, which a read-only user may lack.
      enableReadyCheck: false,
      skipVersionCheck: true,
    };
    const connection = new bullmq.RedisConnection(options, { blocking: false, skipVersionCheck: true });
    const failed = new Promise<never>((_, reject) => connection.on("error", reject));
    try {
      const redis = new Redis(connection, await Promise.race([connection.client, failed]), address);
      // Left to the client, a database that does not exist would silently become number 0.
      if (db > 0) await redis.client.call("SELECT", [db]);
      return redis;
    } catch (error) {
      await connection.close(true);
      throw failure(address, error);
    }
  }

  async call<Reply>(command: Command, ...args: (string | number)[]): Promise<Reply> {
    try {
      return (await this.client.call(command.toLowerCase(), args)) as Reply;
    } catch (error) {
      throw failure(this.address, error);
    }
  }

  /** Does the work, and says whether all of the keys stayed as they were meanwhile. */
  async unchangedDuring(keys: string[], work: () => Promise<void>): Promise<boolean> {
    await this.call("WATCH", ...keys);
    await work();
    await this.call("MULTI");
    return (await this.call("EXEC")) !== null;
  }

  close(): Promise<void> {
    return this.connection.close(true);
  }
}

/** The cause is left out, since a failed login carries its arguments. */
function failure({ host, port, password }: RedisAddress, error: unknown): Error {
  const message = password ? messageOf(error).replaceAll(password, "***") : messageOf(error);
  return new Error(`Redis at ${host}:${port}: ${message}`);
}
