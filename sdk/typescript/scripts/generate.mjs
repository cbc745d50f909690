// Writes src/generated from the OpenAPI document of the server at QUEUEFLOW_SERVER_URL.
import { writeFile } from "node:fs/promises";

import { generatedFiles } from "./openapi.mjs";

for (const [path, text] of await generatedFiles(process.env.QUEUEFLOW_SERVER_URL ?? "http://localhost:8000")) {
  await writeFile(path, text);
}
