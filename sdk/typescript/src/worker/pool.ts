import { setImmediate } from "node:timers";

import type { HeldJob } from "./held-job.js";
import type { Statement } from "./reports.js";

/** Handlers that never wait would follow one another without a break, and starve reports and heartbeats. */
const MAX_STREAK_MS = 5;

/** Runs jobs in order, so many at a time. */
export class Pool {
  #waiting: HeldJob[] = [];
  #next = 0;
  #running = 0;
  /** When the first job since the event loop's last turn was started. */
  #streakStart: number | undefined;

  constructor(
    private readonly concurrency: number,
    private readonly run: (held: HeldJob) => Promise<Statement>,
    private readonly onFinish: (held: HeldJob, outcome: Statement) => void,
  ) {}

  /** The jobs that are running or waiting to. */
  get size(): number {
    return this.#running + this.#waiting.length - this.#next;
  }

  add(held: HeldJob): void {
    if (this.#next * 2 > this.#waiting.length) this.#waiting = this.takeWaiting();
    this.#waiting.push(held);
    this.#fill();
  }

  takeWaiting(): HeldJob[] {
    const waiting = this.#waiting.slice(this.#next);
    [this.#waiting, this.#next] = [[], 0];
    return waiting;
  }

  #fill(): void {
    while (this.#running < this.concurrency) {
      const held = this.#waiting[this.#next];
      if (!held || !this.#streakMayGoOn()) return;
      this.#next++;
      this.#running++;
      void this.run(held).then((outcome) => {
        this.#running--;
        this.onFinish(held, outcome);
        this.#fill();
      });
    }
  }

  #streakMayGoOn(): boolean {
    if (this.#streakStart !== undefined) return performance.now() - this.#streakStart < MAX_STREAK_MS;
    this.#streakStart = performance.now();
    setImmediate(() => {
      this.#streakStart = undefined;
      this.#fill();
    });
    return true;
  }
}
