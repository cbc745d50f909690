import { ConnectionError } from "../errors.js";
import { sleep, throwIfAborted } from "../timers.js";
import type { Api } from "./api.js";
import { decodeReply } from "./reply.js";
import type { Call, Output } from "./request.js";
import { isUnavailable, pauseAfter } from "./retry.js";

type Stream = "watchJob" | "watchWorkflow" | "watchQueue";

interface Frame {
  id?: string;
  event?: string;
  data?: string;
}

/**
 * Yields a stream's status events for ever. The server ends long streams by design, so one that has worked is
 * reopened through any outage. `callFrom` is given the last id seen, on a stream that numbers its events.
 */
export async function* follow<Op extends Stream>(
  api: Api,
  operation: Op,
  callFrom: (lastId: string | undefined) => Call<Op>,
): AsyncGenerator<Output<Op>, never> {
  let lastId: string | undefined;
  let retries = api.maxRetries;
  for (let failures = 0; ; failures++) {
    const call = callFrom(lastId);
    try {
      for await (const { id, event, data } of frames(api.stream(operation, call))) {
        throwIfAborted(call.signal);
        [failures, retries] = [0, Infinity];
        if (event === "status" && data) yield decodeReply(data) as Output<Op>;
        lastId = id ?? lastId;
      }
      throw new ConnectionError("the stream ended before its first event");
    } catch (error) {
      if (failures >= retries || !isUnavailable(error)) throw error;
      await sleep(pauseAfter(failures, error), call.signal);
    }
  }
}

/** Yields the states that differ from the one before, up to a final one. A reopened stream repeats the current state. */
export async function* changes<State>(
  states: AsyncIterable<State>,
  identify: (state: State) => string,
  isFinal: (state: State) => boolean,
): AsyncGenerator<State, void> {
  let last: string | undefined;
  for await (const state of states) {
    const [identity, final] = [identify(state), isFinal(state)];
    if (identity !== last) yield state;
    if (final) return;
    last = identity;
  }
}

/** A frame counts only once it is whole, so resuming never skips one that was cut short. Its data is one line. */
async function* frames(texts: AsyncIterable<string>): AsyncGenerator<Frame, void> {
  let frame: Frame = {};
  let line = "";
  for await (const text of texts) {
    const pieces = text.split("\n");
    const unfinished = pieces.pop() ?? "";
    for (const piece of pieces) {
      line = (line + piece).trim();
      const name = /^(id|event|data):/.exec(line)?.[1] as keyof Frame | undefined;
      if (name) frame[name] = line.slice(name.length + 1).trimStart();
      if (line === "" && Object.keys(frame).length > 0) {
        yield frame;
        frame = {};
      }
      line = "";
    }
    line += unfinished;
  }
}
