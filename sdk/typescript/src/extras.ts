import type { JsonObject } from "./json.js";
import type { Extras } from "./types.js";

/** Reads back the key, tags and like settings of a job, a workflow or a schedule's definition. */
export function extrasOf(record: { metadata: JsonObject }): Extras {
  return (record.metadata.queueflow as Extras | undefined) ?? {};
}
