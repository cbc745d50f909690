// The server's limits.

/** Jobs or reports in one request. */
export const MAX_ITEMS = 1000;
export const MAX_REQUEST_BYTES = 2 << 20;
/** A request, less the envelope around its items. */
export const MAX_ITEMS_BYTES = MAX_REQUEST_BYTES - (8 << 10);
export const MAX_RESULT_BYTES = 1 << 20;
export const MAX_ERROR_BYTES = 8 << 10;
export const MAX_PROGRESS_BYTES = 16 << 10;
export const MAX_LOG_LINES = 1000;
export const MAX_LOG_LINE_BYTES = 1 << 10;
export const MAX_FOLLOW_UPS = 100;
export const MAX_DELAY_SECS = 30 * 24 * 3600;
export const MAX_LEASE_SECS = 3600;

/** How long the server is asked to hold a request that waits. */
export const LONG_POLL_SECS = 20;

/** What is left of one request's room. The first item always fits, so that callers make progress. */
export class RequestRoom {
  #items = 0;
  #bytes = 0;

  /** Takes room for an encoded item, and says whether there was enough. */
  take(json: string): boolean {
    this.#items++;
    this.#bytes += Buffer.byteLength(json) + 1;
    return this.#items === 1 || (this.#items <= MAX_ITEMS && this.#bytes <= MAX_ITEMS_BYTES);
  }
}

/** Splits items, in order, into parts that each fit in a request. */
export function splitIntoRequests<Item>(items: Iterable<Item>, jsonOf: (item: Item) => string): Item[][] {
  const parts: Item[][] = [];
  let part: Item[] = [];
  let room = new RequestRoom();
  for (const item of items) {
    if (!room.take(jsonOf(item))) {
      parts.push(part);
      part = [];
      room = new RequestRoom();
      room.take(jsonOf(item));
    }
    part.push(item);
  }
  return part.length > 0 ? [...parts, part] : parts;
}

export function halves<Item>(items: readonly Item[]): [Item[], Item[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}
