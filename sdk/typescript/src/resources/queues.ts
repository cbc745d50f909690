import { follow } from "../http/events.js";
import { type Input, toWire } from "../input.js";
import type { Abortable, KeySettings, QueueEvent, QueueSettings } from "../types.js";
import { Resource } from "./resource.js";

/** In camelCase, or as they were read. */
export type QueueSettingsInput = Input<QueueSettings> | QueueSettings;
export type KeySettingsInput = Input<KeySettings> | KeySettings;

export interface QueueEventsOptions extends Abortable {
  /** The id of the last event that was handled, or 0 for all that are kept. Default: from when the stream opens. */
  after?: number | undefined;
}

/** Sets the tenant's limits on its queues, and follows their events. */
export class QueuesResource extends Resource {
  settings(queue: string): Promise<QueueSettings> {
    return this.api.call("getQueueSettings", { params: [queue] });
  }

  /** Replaces all of a queue's settings. They bind the jobs that are already waiting too. */
  async setSettings(queue: string, settings: QueueSettingsInput): Promise<QueueSettings> {
    return this.api.call("putQueueSettings", { params: [queue], input: toWire<QueueSettings>(settings) });
  }

  keySettings(queue: string, key: string): Promise<KeySettings> {
    return this.api.call("getKeySettings", { params: [queue, key] });
  }

  /** Gives one key limits of its own, or pauses it. */
  async setKeySettings(queue: string, key: string, settings: KeySettingsInput): Promise<KeySettings> {
    return this.api.call("putKeySettings", { params: [queue, key], input: toWire<KeySettings>(settings) });
  }

  deleteKeySettings(queue: string, key: string): Promise<void> {
    return this.api.call("deleteKeySettings", { params: [queue, key] });
  }

  /**
   * Yields every change of status on a queue, in order. Once connected it outlasts any outage, and resumes with nothing
   * missed or repeated. It throws `ConflictError` if the setting `events` is off, or the events are no longer kept.
   */
  events(queue: string, { after, signal }: QueueEventsOptions = {}): AsyncGenerator<QueueEvent, void> {
    return follow(this.api, "watchQueue", (lastId) => ({
      params: [queue],
      input: { after: lastId ?? after?.toString() },
      signal,
    }));
  }
}
