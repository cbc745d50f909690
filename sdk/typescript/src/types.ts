// The public names of the API's records. They keep the wire's snake_case, and their times are Dates.
import type * as wire from "./generated/schemas.js";
import type { JsonObject } from "./json.js";

export type {
  Attempt,
  CancelledJobs as CancelJobsResponse,
  Condition,
  Condition as StepCondition,
  Config as JobConfig,
  CreatedBatch as CreateBatchJobsResponse,
  CreateWorkflow as CreateWorkflowRequest,
  Cron as CronSchedule,
  CronPage as ListCronsResponse,
  DeadLetter,
  DeadLetterGroups,
  DeadLetterPage as ListDeadLettersResponse,
  Dedupe,
  Diagram as WorkflowDiagramResponse,
  Event as QueueEvent,
  ExchangeReply,
  ExchangeRequest,
  Explanation,
  FanOut,
  FanOutProgress,
  FullCron as CronDefinition,
  Health as HealthStatus,
  History as JobHistory,
  JobPage as ListJobsResponse,
  KeySettings,
  Lease as LeasedJob,
  QueueList as QueuesResponse,
  QueueSettings,
  QueueState as QueueControlResponse,
  QueueStats,
  Readiness as ReadyStatus,
  ReplayedDeadLetters as ReplayDeadLettersResponse,
  ReplayResult as ReplayedDeadLetter,
  Stats as StatsSnapshot,
  Step as WorkflowStep,
  StepState as WorkflowStepState,
  UpcomingRuns,
  WhoAmI as WhoAmIResponse,
  Workflow,
  WorkflowEvent,
  WorkflowPage as ListWorkflowsResponse,
} from "./generated/schemas.js";

export interface Job<Payload = JsonObject> extends Omit<wire.Job, "payload"> {
  payload: Payload;
}

export type JobStatus = wire.Job["status"];
export type BackoffStrategy = wire.Config["retry_backoff"];
export type WorkflowStatus = wire.Workflow["status"];
export type StepStatus = wire.StepState["status"];
export type ConditionOp = NonNullable<wire.Condition["op"]>;
export type OnFailure = wire.Step["on_failure"];
export type OnSuccess = wire.Step["on_success"];

/** The tasks of a client that declares none: any name, with any payload. */
export type AnyTasks = Record<string, JsonObject>;

/** One of the tasks with its payload, which may be left out if none of it is required. */
export type TaskInput<Tasks> = string extends keyof Tasks
  ? { task: string; payload?: object | undefined }
  : {
      [Name in keyof Tasks & string]: object extends Tasks[Name]
        ? { task: Name; payload?: Tasks[Name] | undefined }
        : { task: Name; payload: Tasks[Name] };
    }[keyof Tasks & string];

export interface Abortable {
  signal?: AbortSignal | undefined;
}

/** What the server shows under `metadata.queueflow`. */
export interface Extras {
  key?: string;
  tags?: string[];
  dedupe?: wire.Dedupe;
  start_by?: string;
  enforce_timeout?: boolean;
  traceparent?: string;
}
