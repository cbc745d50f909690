import { InvalidInputError, messageOf, PartialBatchError } from "./errors.js";
import type { Api } from "./http/api.js";
import { isKey } from "./input.js";
import { encodeJob, jobsBody, type UntypedJobInput } from "./job-input.js";
import { splitIntoRequests } from "./limits.js";

/** Creates jobs in as few requests as will hold them, and returns their ids in order. */
export async function createBatch(
  api: Api,
  inputs: readonly UntypedJobInput[],
  key: string | undefined,
): Promise<string[]> {
  const traceparent = api.traceparent();
  const jobs = inputs.map((input, i) => {
    try {
      return encodeJob(input, traceparent);
    } catch (cause) {
      throw new InvalidInputError(`jobs[${i}]: ${messageOf(cause)}`, { cause });
    }
  });
  const repeatable = isKey(key) || inputs.every((input) => isKey(input.idempotencyKey));

  const ids: string[] = [];
  for (const part of splitIntoRequests(jobs, (job) => job)) {
    const idempotencyKey = isKey(key) && ids.length > 0 ? `${key.trim()}#${ids.length}` : key;
    try {
      const { job_ids, count } = await api.call("createBatch", { encoded: jobsBody(part), idempotencyKey, repeatable });
      if (count !== part.length) {
        throw new InvalidInputError(`the idempotency key belongs to a batch of ${count} jobs, not ${part.length}`);
      }
      ids.push(...job_ids);
    } catch (error) {
      throw ids.length > 0 ? new PartialBatchError(ids, error) : error;
    }
  }
  return ids;
}
