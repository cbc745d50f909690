import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";

import { BadRequestError, ConnectionError, ForbiddenError, InvalidInputError, UnauthorizedError } from "../errors.js";
import type { ExchangeReply, ExchangeRequest } from "../generated/schemas.js";
import type { Api } from "../http/api.js";
import { checkAnswers } from "../http/reply.js";
import type { Call } from "../http/request.js";
import { pauseAfter } from "../http/retry.js";
import { halves, LONG_POLL_SECS } from "../limits.js";
import { sleep } from "../timers.js";
import type { WorkerSettings } from "./options.js";

/** During an outage, one failure in this many is passed to `onError`. */
const WARN_EVERY = 60;

export interface Errand {
  /** Each as JSON. */
  reports: string[];
  maxJobs?: number;
  /** Whether the claim waits for work. */
  polls?: boolean;
  /** When, by `performance.now`, to stop resending. */
  expires?: number;
}

type Claim = Omit<ExchangeRequest, "reports">;

/** Whether an exchange failed in a way that resending cannot change. */
export function isRefusal(error: unknown): error is Error {
  return [BadRequestError, UnauthorizedError, ForbiddenError, InvalidInputError].some((kind) => error instanceof kind);
}

/** Sends a worker's exchanges until they are answered, so that no lost reply costs a job an attempt. */
export class Courier {
  readonly #polls = new AbortController();
  readonly #calls = new AbortController();
  /**
   * How long a poll may wait for work, and how much longer any claim may take before we ask what became of it. Twice
   * that is still within the term of a lease whose reply vanished without a trace.
   */
  readonly #patienceSecs: number;
  /** Well within the one term of grace that leases get after an outage. */
  readonly #maxPauseMs: number;

  constructor(
    private readonly api: Api,
    private readonly settings: WorkerSettings,
  ) {
    this.#patienceSecs = Math.max(1, Math.min(Math.floor(settings.leaseSecs / 3), LONG_POLL_SECS));
    this.#maxPauseMs = Math.min(settings.leaseSecs * 200, 1000);
    setMaxListeners(0, this.#calls.signal);
  }

  /** Makes a poll stop waiting, and return whatever it already took. */
  stopPolling(): void {
    this.#polls.abort();
  }

  close(): void {
    this.stopPolling();
    this.#calls.abort();
  }

  /** Rejects with a refusal, or with the last failure once the errand has expired or the courier is closed. */
  async deliver(errand: Errand): Promise<ExchangeReply> {
    try {
      return await (errand.maxJobs ? this.#claim(errand) : this.#insist(errand, {}));
    } catch (error) {
      if (!(error instanceof BadRequestError) || errand.reports.length === 0) throw error;
      if (errand.reports.length === 1) return { jobs: [], reports: [{ job_id: "", code: 400, error: error.message }] };

      // The request was refused whole, by a proxy's size limit perhaps. Halving finds the report at fault.
      const reply: ExchangeReply = { jobs: [], reports: [] };
      for (const reports of halves(errand.reports)) {
        reply.reports.push(...(await this.deliver({ ...errand, reports, maxJobs: 0 })).reports);
      }
      return reply;
    }
  }

  async #claim(errand: Errand): Promise<ExchangeReply> {
    const claim = { claim_id: randomUUID(), max_jobs: errand.maxJobs, lease_secs: this.settings.leaseSecs };
    const waitSecs = errand.polls ? Math.max(1, Math.min(Math.ceil(this.settings.waitSecs), this.#patienceSecs)) : 0;
    const { signal } = errand.polls ? this.#polls : this.#calls;
    try {
      const limits = { waitSecs, timeoutMs: this.#patienceSecs * 1000, signal };
      return await this.#send(errand.reports, { ...claim, wait_secs: waitSecs }, limits);
    } catch (error) {
      if (isRefusal(error)) throw error;
      if (!signal.aborted) {
        this.settings.warn(error);
        // Without a pause, a server that fails claims but answers resends would be hammered.
        await sleep(pauseAfter(0, error, this.#maxPauseMs), signal).catch(() => undefined);
      }
    }
    return this.#insist(errand, { ...claim, resend: true });
  }

  async #insist({ reports, expires }: Errand, claim: Claim): Promise<ExchangeReply> {
    const { signal } = this.#calls;
    for (let failures = 0; ; failures++) {
      try {
        return await this.#send(reports, claim, { signal, timeoutMs: expires && expires - performance.now() });
      } catch (error) {
        if (isRefusal(error) || signal.aborted) throw error;
        if (failures % WARN_EVERY === 0) this.settings.warn(error);
        await sleep(pauseAfter(failures, error, this.#maxPauseMs), signal);
        if (expires && performance.now() >= expires) throw error;
      }
    }
  }

  async #send(reports: string[], claim: Claim, limits: Call<"exchange">): Promise<ExchangeReply> {
    const members = JSON.stringify(claim).slice(1, -1);
    const encoded = `{"reports":[${reports.join(",")}]${members && ","}${members}}`;
    const reply = await this.api.call("exchange", { ...limits, params: [this.settings.queue], encoded, once: true });
    checkAnswers(reply.reports, reports.length);
    if (!Array.isArray(reply.jobs)) throw new ConnectionError("the answer has no list of jobs");
    return reply;
  }
}
