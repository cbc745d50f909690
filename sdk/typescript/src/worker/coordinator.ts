import { setImmediate } from "node:timers";

import type { Api } from "../http/api.js";
import { MAX_ITEMS, splitIntoRequests } from "../limits.js";
import { after } from "../timers.js";
import type { Job, LeasedJob } from "../types.js";
import { HandlerContext } from "./context.js";
import { Courier, type Errand, isRefusal } from "./courier.js";
import { HeldJob } from "./held-job.js";
import { type Entry, Ledger } from "./ledger.js";
import type { WorkerSettings } from "./options.js";
import { outcomeOf } from "./outcome.js";
import { Pool } from "./pool.js";
import { release, type Statement } from "./reports.js";

/** One exchange can be committed while the next is filled. */
const REPORTS_IN_FLIGHT = 2;

/** How long progress and logs wait for more to join them. */
const NOTES_DELAY_MS = 100;

/** The purpose of an exchange. Lanes never wait for each other. */
type Lane = "report" | "poll" | "upkeep";

/** Moves jobs from the server's replies through the pool to the ledger, and decides when to send an exchange. */
export class Coordinator {
  /** Why the server will not serve this worker. */
  refusal: Error | undefined;
  /** Is called whenever anything may have changed. */
  onChange: (() => void) | undefined;

  readonly #ledger: Ledger;
  readonly #courier: Courier;
  readonly #pool: Pool;
  readonly #inFlight: Record<Lane, number> = { report: 0, poll: 0, upkeep: 0 };
  readonly #cutShort = new Set<HeldJob>();
  /** The room promised to claims in flight. */
  #claiming = 0;
  /** The option's, or none while jobs have enforced timeouts. */
  #prefetch: number;
  #phase: "working" | "stopping" | "closed" = "working";
  #stepScheduled = false;
  #cancelNotesTimer: (() => void) | undefined;

  constructor(
    api: Api,
    private readonly settings: WorkerSettings,
  ) {
    this.#prefetch = settings.prefetch;
    this.#ledger = new Ledger(settings);
    this.#courier = new Courier(api, settings);
    const onNote = (held: HeldJob): void => {
      this.#ledger.noted.add(held);
      this.#scheduleNotes();
    };
    this.#pool = new Pool(
      settings.concurrency,
      (held) => outcomeOf(held, new HandlerContext(held, api, onNote), settings),
      (held, outcome) => this.#conclude(held, outcome),
    );
  }

  /** No handler is running. */
  get isIdle(): boolean {
    return this.#pool.size === 0;
  }

  /** Nothing is left to tell the server, or to hear from it. */
  get isSettled(): boolean {
    return this.#ledger.held.size + this.#inFlight.report + this.#inFlight.poll === 0;
  }

  /** Acts at the end of this turn of the event loop, so that the jobs of a burst share an exchange. */
  wake(): void {
    if (this.#stepScheduled) return;
    this.#stepScheduled = true;
    setImmediate(() => {
      this.#stepScheduled = false;
      if (this.#phase !== "closed") this.#step();
    });
  }

  sendHeartbeats(): void {
    const entries = this.#ledger.heartbeats();
    // After a term, newer heartbeats have taken over.
    this.#sendUpkeep(entries, { expires: performance.now() + this.settings.leaseSecs * 1000 });
    if (!entries.some(({ held }) => held.timed)) this.#prefetch = this.settings.prefetch;
    this.wake();
  }

  /** Claims no more, and hands back the jobs that have not started. */
  stopClaiming(): void {
    this.#phase = "stopping";
    this.#courier.stopPolling();
    for (const held of this.#pool.takeWaiting()) this.#conclude(held, release());
    this.wake();
  }

  interruptHandlers(): void {
    for (const held of this.#ledger.held) if (!held.outcome) held.interrupt("worker_stopped");
  }

  /** Gives an outcome to every job that lacks one. */
  abandonHandlers(): void {
    for (const held of this.#ledger.held) if (!held.outcome) this.#conclude(held, held.abandoned());
  }

  /** Ends all requests, and returns the jobs that the stop cut short and those that were never reported. */
  close(): { cutShort: Job[]; unreported: Job[] } {
    this.#phase = "closed";
    this.#courier.close();
    this.#cancelNotesTimer?.();
    const jobsOf = (set: Set<HeldJob>): Job[] => Array.from(set, ({ job }) => job);
    return { cutShort: jobsOf(this.#cutShort), unreported: jobsOf(this.#ledger.held) };
  }

  #step(): void {
    while (this.#mayReport()) {
      const entries = this.#ledger.takeOutcomes();
      void this.#launch("report", entries, { maxJobs: this.#room() });
    }
    // The claiming is left to the next report, if there is going to be one.
    if (this.#room() > 0 && this.#ledger.outbox.length + this.#inFlight.poll === 0) {
      void this.#launch("poll", [], { maxJobs: this.#room(), polls: true });
    }
    this.onChange?.();
  }

  /** Outcomes go at once if none are in flight. Otherwise they wait, as in a group commit, unless they are many. */
  #mayReport(): boolean {
    const { concurrency, prefetch } = this.settings;
    const least = this.#inFlight.report === 0 ? 1 : Math.min(Math.ceil((concurrency + prefetch) / 2), MAX_ITEMS);
    return this.#inFlight.report < REPORTS_IN_FLIGHT && this.#ledger.outbox.length >= least;
  }

  /** How many jobs the next exchange may claim. A job gives up its place as soon as its outcome is on its way. */
  #room(): number {
    if (this.#phase !== "working" || this.refusal) return 0;
    const taken = this.#pool.size + this.#ledger.outbox.length + this.#claiming;
    return Math.max(0, Math.min(this.settings.concurrency + this.#prefetch - taken, MAX_ITEMS));
  }

  async #launch(lane: Lane, entries: Entry[], errand: Omit<Errand, "reports">): Promise<void> {
    const { maxJobs = 0 } = errand;
    this.#claiming += maxJobs;
    this.#inFlight[lane]++;
    const reply = await this.#courier
      .deliver({ ...errand, reports: entries.map(({ json }) => json) })
      .catch((error: unknown) => {
        if (isRefusal(error)) this.refusal ??= error;
      });
    this.#claiming -= maxJobs;
    this.#inFlight[lane]--;
    this.wake();
    reply?.reports.forEach((receipt, i) => entries[i] && this.#ledger.answered(entries[i], receipt));
    reply?.jobs.forEach((lease) => this.#admit(lease));
  }

  #admit(lease: LeasedJob): void {
    const held = new HeldJob(lease);
    this.#ledger.held.add(held);
    // Its time runs from the claim, so it starts now or goes back. Claiming ahead would only fetch it again.
    if (held.timed) this.#prefetch = 0;
    const mayRun = this.#phase === "working" && !(held.timed && this.#pool.size >= this.settings.concurrency);
    if (mayRun) this.#pool.add(held);
    else this.#conclude(held, release());
  }

  #conclude(held: HeldJob, outcome: Statement): void {
    if (held.interruption?.kind === "worker_stopped" && outcome.action === "release") this.#cutShort.add(held);
    this.#ledger.conclude(held, outcome);
    this.wake();
  }

  #scheduleNotes(): void {
    if (this.#phase === "closed") return;
    this.#cancelNotesTimer ??= after(NOTES_DELAY_MS, () => {
      this.#cancelNotesTimer = undefined;
      this.#sendUpkeep(this.#ledger.takeNotes());
      if (this.#ledger.noted.size > 0) this.#scheduleNotes();
    });
  }

  #sendUpkeep(entries: Entry[], errand: Pick<Errand, "expires"> = {}): void {
    for (const part of splitIntoRequests(entries, ({ json }) => json)) void this.#launch("upkeep", part, errand);
  }
}
