import { setImmediate } from "node:timers";

import { apiError, BadRequestError } from "./errors.js";
import { ROUTES } from "./generated/operations.js";
import type { CreateResult, WorkflowResult } from "./generated/schemas.js";
import type { Api } from "./http/api.js";
import { checkAnswers } from "./http/reply.js";
import { retry } from "./http/retry.js";
import { isKey } from "./input.js";
import { listBody } from "./json.js";
import { halves, splitIntoRequests } from "./limits.js";

/** One group can be committed while the next is on its way. More would only make the groups smaller. */
const GROUPS_IN_FLIGHT = 2;

const OPERATIONS = { jobs: "createEach", workflows: "createEachWorkflow" } as const;

type Collection = keyof typeof OPERATIONS;

export interface Enqueued {
  id: string;
  /**
   * No job was created: `id` is that of the one that holds the idempotency or dedupe key. If the client had to resend
   * the call, that may be the job of its own first try.
   */
  duplicate: boolean;
}

interface Caller {
  item: string;
  resolve: (answer: Enqueued) => void;
  reject: (error: unknown) => void;
}

/** Turns concurrent creates into shared requests, in which each item still succeeds or fails by itself. */
export class Grouper {
  readonly #api: Api;
  readonly #collection: Collection;
  #waiting: Caller[] = [];
  #groups: Caller[][] = [];
  #inFlight = 0;
  #scheduled = false;

  constructor(api: Api, collection: Collection) {
    this.#api = api;
    this.#collection = collection;
  }

  /** Sends an encoded item, and sends it again if that is needed and its key makes it safe. */
  create(item: string, idempotencyKey: string | undefined): Promise<Enqueued> {
    return retry(this.#api.maxRetries, () => this.#enqueue(item), { repeatable: isKey(idempotencyKey) });
  }

  #enqueue(item: string): Promise<Enqueued> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, resolve, reject });
      this.#schedule();
    });
  }

  /** Waits only for the end of this turn of the event loop, by when the callers just answered have come back. */
  #schedule(): void {
    if (this.#scheduled || this.#inFlight === GROUPS_IN_FLIGHT) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    while (this.#inFlight < GROUPS_IN_FLIGHT) {
      if (this.#groups.length === 0) this.#groups = splitIntoRequests(this.#waiting.splice(0), ({ item }) => item);
      const group = this.#groups.shift();
      if (!group) return;
      this.#inFlight++;
      void this.#send(group).then(() => {
        this.#inFlight--;
        this.#schedule();
      });
    }
  }

  async #send(group: Caller[]): Promise<void> {
    try {
      const items = group.map(({ item }) => item);
      const encoded = listBody(this.#collection, items);
      const { results } = await this.#api.call(OPERATIONS[this.#collection], { encoded, once: true });
      checkAnswers(results, group.length);
      results.forEach((result: CreateResult & WorkflowResult, i) => {
        const { job_id, workflow_id: id = job_id, duplicate = false, error = "" } = result;
        if (id) group[i]?.resolve({ id, duplicate });
        else group[i]?.reject(refusal(this.#collection, error));
      });
    } catch (error) {
      if (error instanceof BadRequestError && group.length > 1) {
        // Nothing was stored. Halving finds the item at fault, or a size that the server takes.
        for (const half of halves(group)) await this.#send(half);
      } else {
        for (const { reject } of group) reject(error);
      }
    }
  }
}

function refusal(collection: Collection, error: string): Error {
  const { method, path } = ROUTES[OPERATIONS[collection]];
  return apiError(error, { status: 400, body: { error }, request: { method, path } });
}
