// Handles the second step of the workflow that sdk/go/examples/order creates.
import { QueueFlow } from "@queueflow/sdk";

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());

const discount = ({ payload }) => Math.round(payload._context.price.value * 0.9);

await new QueueFlow().worker.run("typescript", { discount }, { signal: stop.signal });
