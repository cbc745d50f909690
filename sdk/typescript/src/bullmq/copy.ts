import type { Move } from "./context.js";
import { Pass } from "./pass.js";
import { Report } from "./report.js";
import { queueFault } from "./rules.js";
import { count } from "./text.js";

const MAX_PASSES = 3;

/** Copies a queue and prints its report. Returns whether nothing was left behind. */
export async function copyQueue(move: Move): Promise<boolean> {
  const { source, queue, command } = move;
  const report = new Report(source.name, command.dryRun);

  const fault = queueFault(queue);
  if (fault) {
    report.say(`left: the queue's name ${fault}; give it another with QUEUE:NEW_NAME`);
    return false;
  }
  await copyControls(move, report);

  // A job that moves to a state that has been read is found by the next pass. One during which nothing moved is exact.
  let settled = false;
  for (let passes = 0; !settled && passes < (command.dryRun ? 1 : MAX_PASSES); passes++) {
    report.beginPass();
    settled = await source.unchangedDuring(() => new Pass(move, report).run());
  }

  const failed = await source.count("failed");
  if (failed > 0) report.say(`note: the failed set, with ${count(failed, "job")}, is not copied`);
  if (!settled) report.say("left: the queue is still changing; stop its producers and workers, and run this again");
  return (await report.finish()) && settled;
}

/** Comes before the first job, and only then: a later run must not pause a queue that has since been resumed. */
async function copyControls({ source, target, queue, command }: Move, report: Report): Promise<void> {
  const { paused, limits } = await source.controls();
  const [pauses, isLimited] = [paused && command.keepPause, Object.keys(limits).length > 0];
  if (!(pauses || isLimited) || (await target.hasCopies(queue))) return;
  if (pauses) {
    await target.pause(queue);
    report.say("note: the queue is paused in BullMQ, so it starts paused in QueueFlow; see --no-pause");
  }
  if (isLimited) {
    await target.limit(queue, limits);
    report.say(`note: its limits apply, unless it has its own in QueueFlow: ${JSON.stringify(limits)}`);
  }
}
