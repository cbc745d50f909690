// What the server would refuse, checked here so that a dry run can tell.

export const MAX_PAYLOAD_BYTES = 1 << 20;
export const MAX_RETRIES = 1000;
const MAX_DEPTH = 128;
const MAX_NAME_BYTES = 255;
const MAX_QUEUE_BYTES = 128;

/** Why a job or a scheduler stays behind. */
export class Left extends Error {}

/** Says what is wrong with a name or key, if anything. */
export function nameFault(name: string, maxBytes = MAX_NAME_BYTES): string | undefined {
  if (name.trim() === "") return "is blank";
  if (/[\p{Cc}\uFFFD]/u.test(name)) return "has control characters, or is not UTF-8";
  return Buffer.byteLength(name) > maxBytes ? `is over ${maxBytes} bytes` : undefined;
}

export function queueFault(name: string): string | undefined {
  if (/\s/.test(name)) return "has spaces";
  return ["/", ".", ".."].includes(name) ? "cannot stand in a URL" : nameFault(name, MAX_QUEUE_BYTES);
}

export function checkName(what: string, name: string): string {
  const fault = nameFault(name);
  if (fault) throw new Left(`${what} ${fault}`);
  return name;
}

/** Returns data as a payload's JSON. It is not encoded anew, which would round large numbers. */
export function payloadOf(data: string, bytes = Buffer.byteLength(data)): string {
  const isObject = /^\s*\{|^$/.test(data);
  const wrapper = isObject ? 0 : '{"value":}'.length;
  if (bytes + wrapper > MAX_PAYLOAD_BYTES) throw new Left(`its data is ${bytes} bytes, and a payload holds 1 MiB`);
  const value = parse("data", data || "{}");
  if (isDeeper(value, isObject ? MAX_DEPTH : MAX_DEPTH - 1))
    throw new Left(`its data is over ${MAX_DEPTH} levels deep`);
  return isObject ? data || "{}" : `{"value":${data}}`;
}

export function parse(field: string, json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Left(`its field ${field} is not JSON`);
  }
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeper(member, levels - 1));
}
