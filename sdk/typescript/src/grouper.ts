import { setImmediate } from "node:timers";

import { apiError, BadRequestError } from "./errors.js";
import { ROUTES } from "./generated/operations.js";
import type { Api } from "./http/api.js";
import { checkAnswers } from "./http/reply.js";
import { jobsBody } from "./job-input.js";
import { halves, splitIntoRequests } from "./limits.js";

/** One group can be committed while the next is on its way. More would only make the groups smaller. */
const GROUPS_IN_FLIGHT = 2;

export interface Enqueued {
  id: string;
  /**
   * No job was created: `id` is that of the one that holds the idempotency or dedupe key. If the client had to resend
   * the call, that may be the job of its own first try.
   */
  duplicate: boolean;
}

interface Caller {
  job: string;
  resolve: (answer: Enqueued) => void;
  reject: (error: unknown) => void;
}

/** Turns concurrent enqueues into shared requests, in which each job still succeeds or fails by itself. */
export class Grouper {
  readonly #api: Api;
  #waiting: Caller[] = [];
  #groups: Caller[][] = [];
  #inFlight = 0;
  #scheduled = false;

  constructor(api: Api) {
    this.#api = api;
  }

  enqueue(job: string): Promise<Enqueued> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ job, resolve, reject });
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
      if (this.#groups.length === 0) this.#groups = splitIntoRequests(this.#waiting.splice(0), ({ job }) => job);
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
      const encoded = jobsBody(group.map(({ job }) => job));
      const { results } = await this.#api.call("createEach", { encoded, once: true });
      checkAnswers(results, group.length);
      results.forEach(({ job_id: id, duplicate = false, error = "" }, i) => {
        if (id) group[i]?.resolve({ id, duplicate });
        else group[i]?.reject(refusal(error));
      });
    } catch (error) {
      if (error instanceof BadRequestError && group.length > 1) {
        // Nothing was stored. Halving finds the job at fault, or a size that the server takes.
        for (const half of halves(group)) await this.#send(half);
      } else {
        for (const { reject } of group) reject(error);
      }
    }
  }
}

function refusal(error: string): Error {
  const { method, path } = ROUTES.createEach;
  return apiError(error, { status: 400, body: { error }, request: { method, path } });
}
