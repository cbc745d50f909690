import { Api } from "./http/api.js";
import { type QueueFlowOptions, settingsFrom } from "./options.js";
import { CronResource } from "./resources/cron.js";
import { DlqResource } from "./resources/dlq.js";
import { JobsResource } from "./resources/jobs.js";
import { QueuesResource } from "./resources/queues.js";
import { SystemResource } from "./resources/system.js";
import { WorkerResource } from "./resources/worker.js";
import { WorkflowsResource } from "./resources/workflows.js";
import type { AnyTasks, HealthStatus, ReadyStatus } from "./types.js";

/**
 * A client of a QueueFlow server. Share one across the process; it needs no closing.
 *
 * `Tasks` optionally maps each task's name to the type of its payload, for producers and handlers alike.
 */
export class QueueFlow<Tasks = AnyTasks> {
  readonly jobs: JobsResource<Tasks>;
  readonly workflows: WorkflowsResource;
  readonly worker: WorkerResource<Tasks>;
  readonly cron: CronResource<Tasks>;
  readonly dlq: DlqResource;
  readonly queues: QueuesResource;
  readonly system: SystemResource;
  readonly #api: Api;

  /** Checks the options, but does not contact the server. */
  constructor(options: QueueFlowOptions = {}) {
    this.#api = new Api(settingsFrom(options));
    this.jobs = new JobsResource(this.#api);
    this.workflows = new WorkflowsResource(this.#api);
    this.worker = new WorkerResource(this.#api);
    this.cron = new CronResource(this.#api);
    this.dlq = new DlqResource(this.#api);
    this.queues = new QueuesResource(this.#api);
    this.system = new SystemResource(this.#api);
  }

  /** Checks the server and its database, once. */
  health(): Promise<HealthStatus> {
    return this.#api.call("health", { repeatable: false });
  }

  /** Checks that the server should get traffic, once. */
  ready(): Promise<ReadyStatus> {
    return this.#api.call("ready", { repeatable: false });
  }
}
