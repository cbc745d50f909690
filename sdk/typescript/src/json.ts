import { InvalidInputError, messageOf } from "./errors.js";

export type Json = string | number | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** Encodes a value, which `what` names in the error. One that JSON has no form for, such as undefined, is null. */
export function encode(what: string, value: unknown): string {
  try {
    return JSON.stringify(value) || "null";
  } catch (cause) {
    throw new InvalidInputError(`${what} cannot be encoded as JSON: ${messageOf(cause)}`, { cause });
  }
}

/** Joins items into a request body without parsing them again. */
export function listBody(name: string, items: readonly string[]): string {
  return `{"${name}":[${items.join(",")}]}`;
}

/** Returns the JSON unless it is longer than the limit. */
export function within(limit: number, what: string, json: string): string {
  // A UTF-16 unit takes at most three bytes, so most texts need no counting.
  if (json.length * 3 > limit && Buffer.byteLength(json) > limit) {
    const stated = limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MiB` : `${limit / 2 ** 10} KiB`;
    throw new InvalidInputError(`${what} is ${Buffer.byteLength(json)} bytes, over the limit of ${stated}`);
  }
  return json;
}
