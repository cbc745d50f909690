import { randomUUID } from "node:crypto";
import { closeSync, createReadStream, openSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";

import type { Outcome } from "./target.js";
import { count, printable, quote } from "./text.js";

type Kind = "job" | "scheduler";

/** What became of a queue. Copies add up over the passes; what was left or noted is that of the last. */
export class Report {
  readonly #copied = { job: 0, scheduler: 0 };
  readonly #notes = new Map<string, number>();
  #passes = 0;
  #existed = 0;
  #left = 0;
  /** A file with a line for each thing left, of which there may be millions. */
  #spool: number | undefined;

  constructor(
    private readonly queue: string,
    private readonly dryRun: boolean,
  ) {}

  beginPass(): void {
    this.#passes++;
    this.#notes.clear();
    this.#left = 0;
    if (this.#spool !== undefined) closeSync(this.#spool);
    this.#spool = undefined;
  }

  record(kind: Kind, id: string, outcome: Outcome): void {
    if (outcome === "copied") this.#copied[kind]++;
    else if (outcome === "existed") this.#existed += this.#passes === 1 ? 1 : 0;
    else {
      this.#left++;
      this.#spool ??= namelessFile();
      writeSync(this.#spool, this.#line(`left: ${kind} ${quote(id)}: ${outcome.message}`));
    }
  }

  note(what: string): void {
    this.#notes.set(what, (this.#notes.get(what) ?? 0) + 1);
  }

  say(text: string): void {
    process.stdout.write(this.#line(text));
  }

  /** Prints the rest, and returns whether nothing was left. */
  async finish(): Promise<boolean> {
    if (this.#spool !== undefined) {
      await pipeline(createReadStream("", { fd: this.#spool, start: 0 }), process.stdout, { end: false });
    }
    for (const [what, times] of this.#notes) this.say(`note: ${what} (${times})`);
    const copied = `${count(this.#copied.job, "job")} and ${count(this.#copied.scheduler, "scheduler")}`;
    if (this.dryRun) this.say(`would copy ${copied}, and leave ${this.#left}`);
    else this.say(`copied ${copied}, found ${this.#existed} already there, and left ${this.#left}`);
    return this.#left === 0;
  }

  #line(text: string): string {
    return `${printable(`${this.queue}: ${text}`)}\n`;
  }
}

function namelessFile(): number {
  const path = join(tmpdir(), `queueflow-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
