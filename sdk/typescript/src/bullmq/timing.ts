import type { CronTiming } from "../resources/cron.js";
import type { Context, Repeat } from "./context.js";
import { Left } from "./rules.js";
import { quote } from "./text.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

/** The shorthands of BullMQ's cron-parser. */
const SHORTHANDS = new Map([
  ...["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@hourly"].map((name) => [name, name] as const),
  ["@minutely", "* * * * *"],
  ["@secondly", "* * * * * *"],
  ["@weekdays", "0 0 * * 1-5"],
  ["@weekends", "0 0 * * 0,6"],
]);

/** Leaves out H, whose value cron-parser draws at random, and whatever a custom `repeatStrategy` reads. */
const FIELD = /^(?!.*\bH)[\w*?,/#-]+$/;
/** A day field that lists every day. BullMQ 5 takes it for `*`, and 6 does not. */
const EVERY_DAY = /^(\*\/1|1-31)$/;
const EVERY_WEEKDAY = /^(\*\/1|[01]-7)$/;

/** Returns the timing that fires when a scheduler would, from `next` on, or throws `Left`. */
export function timingOf(repeat: Repeat, next: number, context: Context): Omit<CronTiming, "name"> {
  if (repeat.limit !== undefined) throw new Left("it has a limit, and a schedule has none");
  if (repeat.endDate) throw new Left("it has an end date, and a schedule has none");
  if (timeOf(repeat.startDate ?? 0) > Date.now()) throw new Left("its start date is yet to come");
  if (!repeat.pattern) return { schedule: intervalOf(Number(repeat.every) / 1000, new Date(next), context) };
  return { schedule: expressionOf(repeat.pattern), timezone: zoneOf(repeat.pattern, repeat, next, context) };
}

const timeOf = (date: number | string): number => new Date(Number.isNaN(Number(date)) ? date : Number(date)).getTime();

function expressionOf(pattern: string): string {
  const shorthand = SHORTHANDS.get(pattern);
  if (shorthand) return shorthand;
  const fields = pattern.trim().split(/\s+/);
  if (fields.length < 5 || fields.length > 6 || !fields.every((field) => FIELD.test(field))) {
    throw new Left(`its pattern ${quote(pattern)} is not five or six plain cron fields`);
  }
  const [day = "", month = "", weekday = ""] = fields.slice(-3);
  if ([day, weekday].some((field) => field === "*" || field === "?")) return fields.join(" ");
  if (EVERY_DAY.test(day) || EVERY_WEEKDAY.test(weekday)) {
    throw new Left(`BullMQ's versions disagree on the days of its pattern ${quote(pattern)}`);
  }
  // In BullMQ either day field may match. For us that holds only if neither starts with a star.
  return [...fields.slice(0, -3), day.replace(/^\*/, "1-31"), month, weekday.replace(/^\*/, "0-7")].join(" ");
}

/** BullMQ reads a pattern with no zone on its worker's clock, which Redis does not record. */
function zoneOf(pattern: string, { tz, utc }: Repeat, next: number, context: Context): string {
  const zone = (utc ? "UTC" : tz) ?? context.command.timezone;
  if (zone && /^(UTC)?[+-]/i.test(zone)) throw new Left(`its time zone ${quote(zone)} is not an IANA name`);
  if (zone) return zone;
  // A run that `immediately` asked for is not on a whole second, and tells nothing.
  if (next % 1000 === 0 && !firesInUtcAt(next, pattern, context)) {
    throw new Left("its pattern names no time zone, and its next run shows that it is not UTC; see --timezone");
  }
  context.note("patterns with no time zone were taken as UTC; see --timezone");
  return "UTC";
}

function firesInUtcAt(time: number, pattern: string, { bullmq }: Context): boolean {
  try {
    return bullmq.getNextMillis(time - 1, { pattern, tz: "UTC" }) === time;
  } catch {
    throw new Left(`the installed BullMQ cannot read its pattern ${quote(pattern)}`);
  }
}

/** `@every` counts from the schedule's creation, so where a UTC pattern can keep the scheduler's beat, that is used. */
function intervalOf(secs: number, next: Date, context: Context): string {
  if (!Number.isInteger(secs) || secs < 1 || secs > 366 * DAY) {
    throw new Left("its interval is not a whole number of seconds, of at most 366 days");
  }
  const [second, minute, hour] = [next.getUTCSeconds(), next.getUTCMinutes(), next.getUTCHours()];
  const divides = (unit: number, whole: number): boolean => secs % unit === 0 && whole % secs === 0;
  const steps = (at: number, unit: number, whole: number): string =>
    secs === whole ? String(at) : `${at % (secs / unit)}-${whole / unit - 1}/${secs / unit}`;

  if (divides(1, MINUTE)) return `${steps(second, 1, MINUTE)} * * * * *`;
  if (divides(MINUTE, HOUR)) return `${second} ${steps(minute, MINUTE, HOUR)} * * * *`;
  if (divides(HOUR, DAY)) return `${second} ${minute} ${steps(hour, HOUR, DAY)} * * *`;
  if (secs === 7 * DAY) return `${second} ${minute} ${hour} * * ${next.getUTCDay()}`;
  context.note("intervals that no pattern can express now count from the copy");
  return `@every ${secs}s`;
}
