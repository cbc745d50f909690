import type { Redis } from "./redis.js";
import { MAX_PAYLOAD_BYTES } from "./rules.js";

/** A read stops at the job that takes it past this much data. */
const READ_BYTES = 2 << 20;

/** A job as its hash in Redis has it. */
export interface StoredJob {
  id: string;
  name: string;
  /** JSON, or empty if `dataBytes` is more than we could carry. */
  data: string;
  dataBytes: number;
  /** JSON. */
  options: string;
  createdAt: number;
  priority: number;
  attemptsMade: number;
  scheduler: string | undefined;
  inFlow: boolean;
  /** Why BullMQ will fail the job in place of running it. */
  doom: string | undefined;
  /** The deduplication id, if the job still holds it, and for how many more milliseconds; -1 is until it ends. */
  holds: { key: string; ms: number } | undefined;
}

// A script, since one reply for a page costs a fraction of one for each job, and it can stop at a size.
const READ_JOBS = `
local prefix, maxData, room = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local rows = {}
for i = 3, #ARGV do
  local key = prefix .. ARGV[i]
  local row = redis.call('HMGET', key,
    'timestamp', 'name', 'opts', 'priority', 'atm', 'attemptsMade', 'rjk', 'defa', 'deid', 'parentKey', 'data')
  local size = row[11] and #row[11] or 0
  if size > maxData then row[11] = false end
  row[10] = row[10] ~= false or
    redis.call('EXISTS', key .. ':dependencies', key .. ':processed', key .. ':failed', key .. ':unsuccessful') > 0
  row[12] = row[9] and redis.call('GET', prefix .. 'de:' .. row[9]) == ARGV[i] and
    redis.call('PTTL', prefix .. 'de:' .. row[9])
  row[13] = size
  rows[#rows + 1] = row
  room = room - size
  if room <= 0 then break end
end
return cjson.encode(rows)`;

type Field = string | false;
type Row = [Field, Field, Field, Field, Field, Field, Field, Field, Field, boolean, Field, number | false, number];

/** Reads the first of the jobs and as many more as fit. One that is gone is undefined. */
export async function readJobs(redis: Redis, prefix: string, ids: string[]): Promise<(StoredJob | undefined)[]> {
  const reply = await redis.call<string>("EVAL", READ_JOBS, 1, prefix, MAX_PAYLOAD_BYTES, READ_BYTES, ...ids);
  return (JSON.parse(reply) as Row[]).map((row, i) => decode(ids[i] ?? "", row));
}

function decode(id: string, row: Row): StoredJob | undefined {
  const [timestamp, name, options, priority, made, madeBefore5, scheduler, doom, key, inFlow, data, ms, dataBytes] =
    row;
  if (timestamp === false && name === false && dataBytes === 0) return undefined;
  return {
    id,
    name: name || "",
    data: data || "",
    dataBytes,
    options: options || "{}",
    createdAt: Number(timestamp),
    priority: Number(priority),
    attemptsMade: Number(madeBefore5 || made),
    scheduler: scheduler || undefined,
    inFlow,
    doom: doom || undefined,
    holds: key && ms ? { key, ms } : undefined,
  };
}
