import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";

import { ROUTES } from "../dist/generated/operations.js";
import { generatedFiles } from "../scripts/openapi.mjs";
import { serverUrl } from "./fixture.mjs";

test("the wire types are those of the server's OpenAPI document", async () => {
  for (const [path, expected] of await generatedFiles(serverUrl)) {
    assert(expected === (await readFile(path, "utf8")), `${path} is stale: start a server and \`npm run generate\``);
  }
});

test("every route of the API has a method", async () => {
  const src = new URL("../src/", import.meta.url);
  const paths = (await readdir(src, { recursive: true })).filter((path) => /^(?!generated).*\.ts$/.test(path));
  const source = (await Promise.all(paths.map((path) => readFile(new URL(path, src), "utf8")))).join();
  const unused = Object.keys(ROUTES).filter((name) => !new RegExp(`(call\\(|api, |: )\\s*"${name}"`).test(source));
  // Single creates go through createEach and createEachWorkflow.
  assert.deepEqual(unused.sort(), ["createJob", "createWorkflow", "docs", "openapiJSON", "openapiYAML"]);
});
