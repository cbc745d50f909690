import type { ListWorkflowsQuery } from "./generated/schemas.js";
import type { Input } from "./input.js";

/** What every list takes. One to which `status` or `queue` does not apply ignores it. */
export interface ListOptions extends Omit<Input<ListWorkflowsQuery>, "status"> {
  status?: string | undefined;
  queue?: string | undefined;
}

/** Yields the items of a list, fetching pages as they are needed. */
export async function* everyItem<Options extends ListOptions, Page extends { next_cursor?: string }, Item>(
  options: Options,
  list: (options: Options) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): AsyncGenerator<Item, void> {
  let { cursor } = options;
  do {
    const page = await list({ limit: 100, ...options, cursor });
    yield* itemsOf(page);
    cursor = page.next_cursor;
  } while (cursor);
}
