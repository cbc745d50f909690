import { InvalidInputError } from "./errors.js";
import { TIME_FIELDS } from "./generated/fields.js";

type CamelCase<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelCase<Tail>>}` : Name;

type InputValue<Value> = Value extends Date ? Date | string : Value extends object ? Input<Value> : Value;

/** A message of the API as callers write it: in camelCase, with times as Dates or strings. */
export type Input<Wire> = { [Name in keyof Wire as CamelCase<Name>]: InputValue<Wire[Name]> };

/** Spells a filter or settings as the wire does. A name that the server does not know is left for it to refuse. */
export function toWire<Wire>(input: Input<Wire> | Wire): Wire {
  const wire: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(input as Record<string, unknown>)) {
    if (value === undefined || value === null) continue;
    checkFinite(name, value);
    const field = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    if (TIME_FIELDS.has(field)) wire[field] = toTime(name, value);
    else wire[field] = typeof value === "object" && !Array.isArray(value) ? toWire<unknown>(value) : value;
  }
  return wire as Wire;
}

/**
 * JSON would turn an invalid Date into null, which the server takes for "now" or "any time". So would, in effect, the
 * guesses that Date makes at other text than ISO 8601: "60" is in 1960, and "in 5" in 2001.
 */
export function toTime(name: string, value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  const isTime = typeof value === "string" ? /^\s*\d{4}-\d\d-\d\d/.test(value) : typeof value === "object";
  const time = new Date(isTime ? (value as Date | string) : NaN);
  if (Number.isNaN(time.getTime())) {
    throw new InvalidInputError(`${name} must be a valid Date, or a string such as 2030-01-30T12:00:00Z`);
  }
  return time.toISOString();
}

/** JSON would turn NaN and the infinities into null too. */
export function checkFinite(name: string, value: unknown): void {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new InvalidInputError(`${name} must be a finite number, not ${value}`);
  }
}

export function checkRange(name: string, value: number, least: number, most = Infinity): number {
  if (typeof value !== "number" || !(value >= least && value <= most)) {
    const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidInputError(`${name} must be a number ${range}, not ${String(value)}`);
  }
  return value;
}

/** Refuses a name that is not known, since to ignore a mistyped `runAt` would run the job now. */
export function checkNames(what: string, input: object, known: ReadonlySet<string>): void {
  for (const name in input) {
    if (!known.has(name)) {
      throw new InvalidInputError(`${what} has no option "${name}"; it takes ${[...known].join(", ")}`);
    }
  }
}

/** Whether the server will treat this as an idempotency key: it ignores blanks. */
export function isKey(key: unknown): key is string {
  return typeof key === "string" && key.trim() !== "";
}
