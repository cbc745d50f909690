import { format } from "node:util";

import { InvalidInputError } from "../errors.js";
import { extrasOf } from "../extras.js";
import type { Api } from "../http/api.js";
import { encodeJob, type UntypedJobInput } from "../job-input.js";
import { encode, within } from "../json.js";
import { MAX_FOLLOW_UPS, MAX_LOG_LINE_BYTES, MAX_LOG_LINES, MAX_PROGRESS_BYTES } from "../limits.js";
import type { HeldJob, Notes } from "./held-job.js";
import type { WorkerContext } from "./options.js";
import { cut } from "./reports.js";

/** What a handler is given. Its functions are bound, so that it can be destructured. */
export class HandlerContext implements WorkerContext {
  readonly #held: HeldJob;
  readonly #api: Api;
  readonly #onNote: (held: HeldJob) => void;

  constructor(held: HeldJob, api: Api, onNote: (held: HeldJob) => void) {
    this.#held = held;
    this.#api = api;
    this.#onNote = onNote;
  }

  get signal(): AbortSignal {
    return this.#held.signal;
  }

  get traceparent(): string | undefined {
    return extrasOf(this.#held.job).traceparent;
  }

  readonly progress = (value: unknown): void => {
    const json = within(MAX_PROGRESS_BYTES, "the progress", encode("the progress", value));
    this.#notes().progress = json;
  };

  readonly log = (...values: unknown[]): void => {
    const { logs } = this.#notes();
    if (logs.push(cut(format(...values), MAX_LOG_LINE_BYTES)) > MAX_LOG_LINES) logs.shift();
  };

  readonly followUp = (input: UntypedJobInput): void => {
    if (this.#held.outcome) throw new InvalidInputError("followUp was called after the job ended");
    if (this.#held.followUps?.length === MAX_FOLLOW_UPS) {
      throw new InvalidInputError(`a job may have at most ${MAX_FOLLOW_UPS} follow-ups`);
    }
    const job = encodeJob(input, this.#api.traceparent() ?? this.traceparent);
    (this.#held.followUps ??= []).push(job);
  };

  #notes(): Notes {
    this.#onNote(this.#held);
    return (this.#held.notes ??= { logs: [] });
  }
}
