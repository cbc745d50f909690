// This is only compiled, as an ES module and as CommonJS.
import { type Job, type JobStatus, QueueFlow, type WorkerHandler, type WorkflowStatus, wf } from "@queueflow/sdk";
import type * as sdk from "@queueflow/sdk";

interface Invoice {
  number: number;
}
interface Tasks {
  bill: Invoice;
  sweep: { dryRun?: boolean };
}

export async function typed(qf: QueueFlow<Tasks>): Promise<void> {
  await qf.jobs.enqueue({ task: "bill", payload: { number: 1 }, runAt: new Date() });
  await qf.jobs.createBatch([{ task: "sweep" }, { task: "bill", payload: { number: 2 } }]);
  // @ts-expect-error: there is no such task
  await qf.jobs.enqueue({ task: "bil", payload: { number: 1 } });
  // @ts-expect-error: the payload is required
  await qf.jobs.enqueue({ task: "bill" });
  // @ts-expect-error: the payload is of another task
  await qf.cron.upsert({ name: "n", schedule: "@daily", task: "bill", payload: { dryRun: true } });

  const bill: WorkerHandler<Invoice, Tasks> = (job) => job.payload.number.toFixed();
  await qf.worker.run("q", { bill, sweep: (job, ctx) => job.payload.dryRun ?? ctx.followUp({ task: "sweep" }) });
  // @ts-expect-error: the payload has no such field
  await qf.worker.run("q", { bill: (job) => job.payload.dryRun });
}

export async function untyped(invoice: Invoice): Promise<[Job, JobStatus, Date, WorkflowStatus]> {
  const qf = new QueueFlow({ baseUrl: "http://localhost:8000", token: undefined, fetch });
  const job = await qf.jobs.create({ task: "any", payload: invoice, retryBackoff: "fixed", runAt: "2030-01-30" });
  // @ts-expect-error: there is no such option
  await qf.jobs.create({ task: "any", delay: 1000 });
  // @ts-expect-error: filters are in camelCase
  await qf.jobs.cancelMany({ task_name: "any" });

  const handlers: Record<string, WorkerHandler> = {
    any: async (job, ctx) => ({ id: job.id, late: ctx.signal.aborted }),
  };
  await qf.worker.run("q", handlers, { onError: (error: unknown) => console.error(error) });
  await qf.queues.setSettings("q", { ...(await qf.queues.settings("q")), concurrency: 1 });
  await qf.queues.setKeySettings("q", "k", { rate: { limit: 1, perSecs: 1 }, pausedUntil: "2030-01-30" });
  const workflow = await qf.workflows.create(wf("w").step("a", "any", { config: job.config, payload: invoice }));
  return [job, job.status, job.created_at, workflow.status];
}

export type Names = [
  [sdk.QueueFlowOptions, sdk.CreateJobInput, sdk.CreateCronInput, sdk.WaitOptions, sdk.Json, sdk.JsonObject],
  [sdk.ListOptions, sdk.ListJobsOptions, sdk.ListDeadLettersOptions, sdk.ReplayDeadLettersFilter, sdk.CancelJobsFilter],
  [sdk.WorkerRunOptions, sdk.WorkerRunResult, sdk.WorkerContext, sdk.LeasedJob, sdk.JobConfig, sdk.BackoffStrategy],
  [sdk.StepOptions, sdk.SubWorkflowStepOptions, sdk.FanOutOptions, sdk.Condition, sdk.StepCondition, sdk.ConditionOp],
  [sdk.Workflow, sdk.WorkflowStep, sdk.WorkflowStepState, sdk.WorkflowEvent, sdk.StepStatus, sdk.WorkflowBuilder],
  [sdk.FanOut, sdk.FanOutProgress, sdk.OnFailure, sdk.OnSuccess, sdk.CreateWorkflowRequest, sdk.CronSchedule],
  [sdk.DeadLetter, sdk.ReplayedDeadLetter, sdk.QueueStats, sdk.StatsSnapshot, sdk.HealthStatus, sdk.ReadyStatus],
  [sdk.ListJobsResponse, sdk.ListWorkflowsResponse, sdk.ListCronsResponse, sdk.ListDeadLettersResponse],
  [sdk.CreateBatchJobsResponse, sdk.WorkflowDiagramResponse, sdk.QueuesResponse, sdk.QueueControlResponse],
  [sdk.CancelJobsResponse, sdk.ReplayDeadLettersResponse, sdk.WhoAmIResponse],
  [sdk.JobsResource, sdk.WorkflowsResource, sdk.WorkerResource, sdk.CronResource, sdk.DlqResource, sdk.SystemResource],
];
