/** A member of a list, whose score is 0, or of a sorted set. */
export interface Entry {
  id: string;
  score: number;
}

/**
 * Yields a collection in pages, though it may be changing. A removal moves the later entries up, where plain offsets
 * would skip them. So each read overlaps the last entry yielded, and backs up until it finds that entry or the start.
 * Entries may then come twice.
 */
export async function* walk(
  read: (offset: number, count: number) => Promise<Entry[]>,
  pageSize: number,
): AsyncGenerator<Entry[], void> {
  let offset = 0;
  let last: Entry | undefined;
  for (;;) {
    const size = last ? pageSize + 1 : pageSize;
    const window = await read(offset, size);
    const found = window.findIndex(({ id, score }) => id === last?.id && score === last.score);
    if (found < 0 && offset > 0) {
      offset = Math.max(0, offset - pageSize);
      continue;
    }
    if (found + 1 < window.length) yield window.slice(found + 1);
    if (window.length < size) return;
    last = window.at(-1);
    offset += size - 1;
  }
}
