import { printable } from "./text.js";

const BAR_WIDTH = 24;
const REDRAW_MS = 100;

/** A bar on standard error, if that is a terminal. */
export class Progress {
  #shown = process.stderr.isTTY;
  #done = 0;
  #drawnAt = -Infinity;

  constructor(
    private readonly label: string,
    private readonly total: number,
  ) {
    this.add(0);
  }

  add(done: number): void {
    this.#done += done;
    if (!this.#shown || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    const total = Math.max(this.total, this.#done);
    const bar = "#".repeat((BAR_WIDTH * this.#done) / (total || 1)).padEnd(BAR_WIDTH, "-");
    this.#draw(`[${bar}] ${this.#done}/${total} ${printable(this.label)}`);
  }

  clear(): void {
    if (this.#shown) this.#draw("");
    this.#shown = false;
  }

  #draw(line: string): void {
    process.stderr.cursorTo(0);
    process.stderr.write(line.slice(0, process.stderr.columns - 1));
    process.stderr.clearLine(1);
  }
}
