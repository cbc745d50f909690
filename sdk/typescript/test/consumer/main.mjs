import { createRequire } from "node:module";

import { QueueFlow, wf } from "@queueflow/sdk";

import scenario from "./scenario.cjs";

// What the imported client throws must be an instance of the required class.
const { NotFoundError } = createRequire(import.meta.url)("@queueflow/sdk");
await scenario({ QueueFlow, NotFoundError, wf });
