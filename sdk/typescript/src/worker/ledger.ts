import { apiError } from "../errors.js";
import { ROUTES } from "../generated/operations.js";
import type { ReportResult } from "../generated/schemas.js";
import { RequestRoom } from "../limits.js";
import type { HeldJob } from "./held-job.js";
import type { WorkerSettings } from "./options.js";
import { failure, heartbeat, type Statement } from "./reports.js";

/** A report, and what to do with its answer. */
export interface Entry {
  held: HeldJob;
  json: string;
  kind: "heartbeat" | "notes" | "outcome";
}

/**
 * The jobs that a worker holds, and what it has to say about them. A job has one report of its own in flight at a time,
 * so that its log lines stay in order and its outcome cannot overtake them.
 */
export class Ledger {
  /** Every job gets heartbeats until its outcome is answered. */
  readonly held = new Set<HeldJob>();
  /** Jobs that have notes to send. */
  readonly noted = new Set<HeldJob>();
  /** For each job that has ended, its last notes, if any, and its outcome. */
  readonly outbox: Entry[][] = [];

  constructor(private readonly settings: WorkerSettings) {}

  /** Records a job's outcome, unless the job is lost or already has one. */
  conclude(held: HeldJob, outcome: Statement): void {
    if (!this.#isOpen(held)) return;
    held.conclude(outcome);
    if (!held.noting) this.#post(held, outcome);
  }

  /** Takes what one exchange can carry from the outbox. */
  takeOutcomes(): Entry[] {
    const room = new RequestRoom();
    const misfit = this.outbox.findIndex((entries) => !entries.map(({ json }) => room.take(json)).every(Boolean));
    return this.outbox.splice(0, misfit < 0 ? Infinity : Math.max(misfit, 1)).flat();
  }

  /** Takes the notes of running jobs. Those of a job that has ended go with its outcome. */
  takeNotes(): Entry[] {
    const entries: Entry[] = [];
    for (const held of this.noted) {
      if (held.noting) continue;
      this.noted.delete(held);
      if (!this.#isOpen(held)) continue;
      held.noting = true;
      entries.push({ held, json: this.#reportNotes(held), kind: "notes" });
    }
    return entries;
  }

  heartbeats(): Entry[] {
    const beat = heartbeat(this.settings.leaseSecs);
    return Array.from(this.held, (held) => ({ held, json: held.report(beat), kind: "heartbeat" }));
  }

  answered({ held, kind }: Entry, receipt: ReportResult): void {
    if (kind === "outcome") {
      this.#outcomeAnswered(held, receipt);
      return;
    }
    this.#heartbeatAnswered(held, receipt);
    if (kind === "notes") {
      held.noting = false;
      if (held.outcome) this.#post(held, held.outcome);
    }
  }

  #heartbeatAnswered(held: HeldJob, receipt: ReportResult): void {
    if (receipt.code === 400) this.#warn("heartbeat refused", held, receipt);
    if (!this.#isOpen(held)) return; // The heartbeat crossed the job's own report.

    const lost = receipt.code === 404 || receipt.code === 409;
    if (lost) this.#warn("lease lost", held, receipt);
    if (lost || receipt.status === "cancelled") {
      this.held.delete(held);
      held.interrupt(lost ? "lease_lost" : "cancelled");
    }
  }

  #outcomeAnswered(held: HeldJob, receipt: ReportResult): void {
    if (receipt.code === 400 && held.outcome && held.outcome.action !== "fail") {
      // Running the job again would only produce the same report.
      const cause = `the server refused to ${held.outcome.action} the job: ${receipt.error ?? ""}`;
      held.outcome = failure(cause, { retryable: false });
      this.#post(held, held.outcome);
      return;
    }
    if (receipt.code >= 300) this.#warn("outcome discarded", held, receipt);
    this.held.delete(held);
  }

  #isOpen(held: HeldJob): boolean {
    return !held.outcome && this.held.has(held);
  }

  #post(held: HeldJob, outcome: Statement): void {
    const last: Entry = { held, json: held.report(outcome), kind: "outcome" };
    this.outbox.push(held.notes ? [{ held, json: this.#reportNotes(held), kind: "heartbeat" }, last] : [last]);
  }

  #reportNotes(held: HeldJob): string {
    const { notes } = held;
    held.notes = undefined;
    return held.report(heartbeat(this.settings.leaseSecs, notes?.progress, notes?.logs));
  }

  #warn(what: string, held: HeldJob, { code: status, error = "" }: ReportResult): void {
    const { method, path } = ROUTES.exchange;
    this.settings.warn(apiError(`${what}: ${error}`, { status, body: { error }, request: { method, path } }), held.job);
  }
}
