import type * as wire from "../generated/schemas.js";
import { type Input, toWire } from "../input.js";
import { everyItem, type ListOptions } from "../paging.js";
import type { DeadLetter, DeadLetterGroups, ListDeadLettersResponse, ReplayDeadLettersResponse } from "../types.js";
import { Resource } from "./resource.js";

export type ListDeadLettersOptions = ListOptions & Input<wire.ListDeadLettersQuery>;
export type GroupDeadLettersOptions = Input<wire.GroupDeadLettersQuery>;
export type ReplayDeadLettersFilter = Input<wire.ReplayDeadLetters>;

/** Reads and replays the dead letters: the jobs that failed for good. */
export class DlqResource extends Resource {
  get(id: number): Promise<DeadLetter> {
    return this.api.call("getDeadLetter", { params: [id] });
  }

  /** Returns a page of the matching dead letters. */
  async list(options: ListDeadLettersOptions = {}): Promise<ListDeadLettersResponse> {
    return this.api.call("listDeadLetters", { input: toWire<object>(options) });
  }

  /** Yields every matching dead letter, fetching pages as they are needed. */
  iterate(options: ListDeadLettersOptions = {}): AsyncGenerator<DeadLetter, void> {
    return everyItem(options, this.list.bind(this), (page) => page.dead_letters);
  }

  /** Counts the matching dead letters by task and error, largest group first. */
  async groups(options: GroupDeadLettersOptions = {}): Promise<DeadLetterGroups> {
    return this.api.call("groupDeadLetters", { input: toWire<wire.GroupDeadLettersQuery>(options) });
  }

  /** Runs a dead letter again as a new job, and returns that job's id. A second replay is a `ConflictError`. */
  async replay(id: number): Promise<string> {
    return (await this.api.call("replayDeadLetter", { params: [id] })).job_id;
  }

  /** Replays up to `limit` dead letters that match, oldest first, leaving out workflow steps. */
  async replayMany(filter: ReplayDeadLettersFilter = {}): Promise<ReplayDeadLettersResponse> {
    return this.api.call("replayDeadLetters", { input: toWire<wire.ReplayDeadLetters>(filter) });
  }

  /** Removes a dead letter and its job. */
  delete(id: number): Promise<void> {
    return this.api.call("deleteDeadLetter", { params: [id] });
  }
}
