import assert from "node:assert/strict";
import { test } from "node:test";

import { InvalidInputError, verifyPush } from "@queueflow/sdk";

// A request that the server really pushed, which tests/typescript caught.
const { secret, body, headers } = JSON.parse(process.env.PUSHED_REQUEST);
const options = { secret, toleranceSecs: 3600 };
const otherSecret = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;

test("a pushed job verifies in any of the usual forms", () => {
  const job = verifyPush(body, headers, options);
  assert.deepEqual([job.payload, job.created_at instanceof Date], [{ text: "é😀" }, true]);
  assert.deepEqual(verifyPush(Buffer.from(body), new Headers(headers), options), job);
  assert.deepEqual(verifyPush(body, headers, { ...options, secret: [otherSecret, `${secret}\n`] }), job);
  const several = { ...headers, "Webhook-Signature": `v1,AAAA ${headers["Webhook-Signature"]}` };
  assert.deepEqual(verifyPush(body, several, options), job);
});

test("an altered, unsigned or stale request is refused", (t) => {
  const refused = (message, ...call) =>
    assert.throws(() => verifyPush(...call), { name: "PushVerificationError", message });
  refused(/does not match/, `${body} `, headers, options);
  refused(/does not match/, body, headers, { secret: otherSecret });
  for (const name of ["Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"]) {
    refused(/does not match/, body, { ...headers, [name]: "1" }, options);
    refused(/is missing/, body, { ...headers, [name]: undefined }, options);
  }
  for (const skewSecs of [-301, 301]) {
    t.mock.method(Date, "now", () => (Number(headers["Webhook-Timestamp"]) + skewSecs) * 1000);
    refused(/more than 300 s/, body, headers, { secret });
  }
});

test("a missing secret and a parsed body are the caller's faults", () => {
  for (const secret of [undefined, "", "whsec_"]) {
    assert.throws(() => verifyPush(body, headers, { secret }), InvalidInputError);
  }
  assert.throws(() => verifyPush(JSON.parse(body), headers, options), /raw bytes/);
});
