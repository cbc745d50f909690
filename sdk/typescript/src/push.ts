import { createHmac, timingSafeEqual } from "node:crypto";

import { InvalidInputError, PushVerificationError } from "./errors.js";
import { decodeReply } from "./http/reply.js";
import type { Job } from "./types.js";

type HeaderRecord = Record<string, string | string[] | undefined>;

/** The headers of a fetch Request, of a node:http request, or of a Lambda event. */
export type PushHeaders = { get(name: string): string | null } | HeaderRecord;

export interface VerifyPushOptions {
  /** The server's `--push-secret`, or several while it is being changed. */
  secret: string | readonly string[];
  /** How far the request's time may be from ours. Default 300. */
  toleranceSecs?: number | undefined;
}

/**
 * Checks the signature of a job that the server pushed, and returns the job. `body` must be the bytes or text as they
 * arrived. It throws `PushVerificationError` if the request is forged, altered or stale.
 */
export function verifyPush(body: string | Uint8Array, headers: PushHeaders, options: VerifyPushOptions): Job {
  const { secret, toleranceSecs = 300 } = options;
  const keys = [secret].flat().map(keyOf);
  if (typeof body !== "string" && !ArrayBuffer.isView(body)) {
    throw new InvalidInputError("the body must be the raw bytes or text, and not parsed JSON");
  }
  const id = header(headers, "webhook-id");
  const timestamp = header(headers, "webhook-timestamp");
  const offered = header(headers, "webhook-signature").split(" ");

  const isSigned = keys.some((key) => {
    const digest = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
    return offered.some((signature) => isEqual(Buffer.from(signature), Buffer.from(`v1,${digest}`)));
  });
  if (!isSigned) throw new PushVerificationError("the signature does not match");
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= toleranceSecs)) {
    throw new PushVerificationError(`the request's time is more than ${toleranceSecs} s from ours`);
  }
  return decodeReply(Buffer.from(body).toString()) as Job;
}

function keyOf(secret: string | undefined): Uint8Array {
  const [, encoded] = /^whsec_([A-Za-z0-9+/]{32,}=*)$/.exec(secret?.trim() ?? "") ?? [];
  if (!encoded) throw new InvalidInputError("the secret must be whsec_ and then at least 24 bytes in base64");
  return Buffer.from(encoded, "base64");
}

function header(headers: PushHeaders, name: string): string {
  const value =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers as HeaderRecord).find(([given]) => given.toLowerCase() === name)?.[1];
  if (!value) throw new PushVerificationError(`the header ${name} is missing`);
  return [value].flat().join(" ");
}

function isEqual(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && timingSafeEqual(a, b);
}
