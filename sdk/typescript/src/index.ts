export { QueueFlow } from "./client.js";
export {
  AbortError,
  ApiError,
  BadRequestError,
  ConflictError,
  ConnectionError,
  ForbiddenError,
  InvalidInputError,
  NotFoundError,
  PartialBatchError,
  PushVerificationError,
  QueueFlowError,
  TimeoutError,
  UnauthorizedError,
  WorkflowValidationError,
} from "./errors.js";
export { extrasOf } from "./extras.js";
export type { Enqueued } from "./grouper.js";
export type { CreateJobInput, JobOptions, JobSettings } from "./job-input.js";
export type { Json, JsonObject } from "./json.js";
export type { QueueFlowOptions } from "./options.js";
export type { ListOptions } from "./paging.js";
export * from "./push.js";
export * from "./resources/cron.js";
export * from "./resources/dlq.js";
export * from "./resources/jobs.js";
export * from "./resources/queues.js";
export * from "./resources/system.js";
export * from "./resources/worker.js";
export * from "./resources/workflows.js";
export type * from "./types.js";
export type { WaitOptions } from "./wait.js";
export * from "./worker/errors.js";
export type { Handlers, WorkerContext, WorkerHandler, WorkerRunOptions, WorkerRunResult } from "./worker/options.js";
export { wf, WorkflowBuilder } from "./workflow/builder.js";
export type {
  BaseStepOptions,
  FanOutOptions,
  SignalStepOptions,
  StepOptions,
  SubWorkflowStepOptions,
  WorkflowDefinition,
} from "./workflow/builder.js";
