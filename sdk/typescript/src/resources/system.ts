import type { Pause } from "../generated/schemas.js";
import { toWire } from "../input.js";
import type { QueueControlResponse, QueueStats, StatsSnapshot, WhoAmIResponse } from "../types.js";
import { Resource } from "./resource.js";

/** Reads the tenant's counts, and pauses its queues. */
export class SystemResource extends Resource {
  /** Counts what is stored. */
  stats(): Promise<StatsSnapshot> {
    return this.api.call("getStats");
  }

  /** Lists the tasks that the server itself runs. */
  async tasks(): Promise<string[]> {
    return (await this.api.call("listTasks")).tasks;
  }

  async queues(): Promise<QueueStats[]> {
    return (await this.api.call("listQueues")).queues;
  }

  /** Stops the leasing of a queue's jobs, until a time or until it is resumed. Running jobs carry on. */
  async pauseQueue(name: string, options: Pause = {}): Promise<QueueControlResponse> {
    return this.api.call("pauseQueue", { params: [name], input: toWire<Pause>(options), repeatable: true });
  }

  resumeQueue(name: string): Promise<QueueControlResponse> {
    return this.api.call("resumeQueue", { params: [name], repeatable: true });
  }

  /** Returns the token's tenant and access. */
  whoami(): Promise<WhoAmIResponse> {
    return this.api.call("whoami");
  }
}
