import { ConnectionError, messageOf, QueueFlowError } from "../errors.js";
import { ROUTES } from "../generated/operations.js";
import type { Settings } from "../options.js";
import { after, onAbort, throwIfAborted } from "../timers.js";
import { decodeReply, refusalOf } from "./reply.js";
import { buildRequest, type Call, isRepeatable, type Operation, type Output } from "./request.js";
import { retry } from "./retry.js";
import type { Flight, HttpRequest, HttpResponse } from "./sender.js";

/** A stream may be silent this much longer than a request. The server writes to one every 15 s. */
const STREAM_SILENCE_SECS = 30;

/** Calls the operations of the API by name. */
export class Api {
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get maxRetries(): number {
    return this.#settings.maxRetries;
  }

  /** The trace that the caller is in, if the client was told how to find it. */
  traceparent(): string | undefined {
    return this.#settings.traceparent?.();
  }

  /** Makes a call, again if that is safe and needed, and returns the decoded answer. */
  async call<Op extends Operation>(operation: Op, call: Call<Op> = {}): Promise<Output<Op>> {
    const request = buildRequest(this.#settings, operation, call);
    const limitMs = (call.timeoutMs ?? this.#settings.timeoutMs) + (call.waitSecs ?? 0) * 1000;
    const attempt = async (): Promise<unknown> => {
      const transfer = new Transfer(this.#settings, request, limitMs, call.signal);
      return transfer.guard(async () => {
        const response = await transfer.success();
        const text = await response.text();
        return response.status === 204 && ROUTES[operation].empty ? undefined : decodeReply(text);
      });
    };
    const resending = { repeatable: isRepeatable(operation, call), signal: call.signal };
    return (await retry(call.once ? 0 : this.maxRetries, attempt, resending)) as Output<Op>;
  }

  /** Opens a stream once, and yields its text as it comes. */
  async *stream<Op extends Operation>(operation: Op, call: Call<Op>): AsyncGenerator<string, void> {
    const request = buildRequest(this.#settings, operation, { ...call, streams: true });
    const limitMs = this.#settings.timeoutMs + STREAM_SILENCE_SECS * 1000;
    const transfer = new Transfer(this.#settings, request, limitMs, call.signal);
    try {
      const chunks = (await transfer.guard(() => transfer.success())).chunks?.[Symbol.asyncIterator]();
      const decoder = new TextDecoder();
      while (chunks) {
        const chunk = await transfer.guard(() => chunks.next());
        if (chunk.done) return;
        yield decoder.decode(chunk.value, { stream: true });
      }
    } finally {
      transfer.abort();
    }
  }
}

/** One request and its response, under a time limit and the caller's signal. */
class Transfer {
  #flight: Flight | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly request: HttpRequest,
    private readonly limitMs: number,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Sends the request, and returns the response unless it is a refusal. */
  async success(): Promise<HttpResponse> {
    this.#flight = this.settings.send(this.request);
    const response = await this.#flight.response;
    if (response.status >= 300) throw refusalOf(this.request, response, await response.text());
    return response;
  }

  abort(): void {
    this.#flight?.abort();
  }

  /** Runs a part of the transfer, and turns whatever goes wrong into one of our errors. */
  async guard<T>(part: () => Promise<T>): Promise<T> {
    throwIfAborted(this.signal);
    let lateness: string | undefined;
    const stopListening = onAbort(this.signal, () => this.abort());
    const stopTimer = after(this.limitMs, () => {
      lateness = `timed out after ${this.limitMs} ms`;
      this.abort();
    });
    try {
      return await part();
    } catch (cause) {
      if (cause instanceof QueueFlowError) throw cause;
      throwIfAborted(this.signal);
      const { method, base, path } = this.request;
      throw new ConnectionError(`${method} ${base.origin}${path}: ${lateness ?? messageOf(cause)}`, { cause });
    } finally {
      stopTimer();
      stopListening();
    }
  }
}
