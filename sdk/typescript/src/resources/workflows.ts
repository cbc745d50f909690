import type { WorkflowItem } from "../generated/schemas.js";
import { Grouper } from "../grouper.js";
import { changes, follow } from "../http/events.js";
import { toWire } from "../input.js";
import { encode, within } from "../json.js";
import { MAX_REQUEST_BYTES } from "../limits.js";
import { everyItem, type ListOptions } from "../paging.js";
import type {
  Abortable,
  ListWorkflowsResponse,
  Workflow,
  WorkflowDiagramResponse,
  WorkflowEvent,
  WorkflowStatus,
  WorkflowStepState,
} from "../types.js";
import { type WaitOptions, waitUntilFinal } from "../wait.js";
import { bodyOf, type WorkflowDefinition } from "../workflow/builder.js";
import type { IdempotentOptions } from "./jobs.js";
import { Resource } from "./resource.js";

export interface CreateWorkflowOptions extends IdempotentOptions {
  /** The W3C trace that its jobs belong to. Default: what the client's `traceparent` option returns. */
  traceparent?: string | undefined;
}

const isFinal = ({ status }: { status: WorkflowStatus }): boolean => status !== "created" && status !== "running";

/** Starts, reads and acts on the tenant's workflows. */
export class WorkflowsResource extends Resource {
  readonly #grouper = new Grouper(this.api, "workflows");

  /** Starts a workflow, and fetches it with a second request. */
  async create(workflow: WorkflowDefinition, options: CreateWorkflowOptions = {}): Promise<Workflow> {
    return this.get(await this.start(workflow, options));
  }

  /** Starts a workflow, and returns its id. Concurrent calls share requests, and each succeeds or fails by itself. */
  async start(workflow: WorkflowDefinition, options: CreateWorkflowOptions = {}): Promise<string> {
    const { idempotencyKey, traceparent = this.api.traceparent() } = options;
    const item: WorkflowItem = { ...bodyOf(workflow), idempotency_key: idempotencyKey, traceparent };
    const encoded = within(MAX_REQUEST_BYTES, "the workflow", encode("the workflow", item));
    return (await this.#grouper.create(encoded, idempotencyKey)).id;
  }

  get(id: string): Promise<Workflow> {
    return this.api.call("getWorkflow", { params: [id] });
  }

  /** Returns a page of the matching workflows. */
  async list(options: ListOptions = {}): Promise<ListWorkflowsResponse> {
    return this.api.call("listWorkflows", { input: toWire<object>(options) });
  }

  /** Yields every matching workflow, fetching pages as they are needed. */
  iterate(options: ListOptions = {}): AsyncGenerator<Workflow, void> {
    return everyItem(options, this.list.bind(this), (page) => page.workflows);
  }

  /** Returns the state of each step, in the order declared. */
  async steps(id: string): Promise<WorkflowStepState[]> {
    return (await this.api.call("listSteps", { params: [id] })).steps;
  }

  /** Draws the graph in Mermaid. */
  diagram(id: string): Promise<WorkflowDiagramResponse> {
    return this.api.call("drawWorkflow", { params: [id] });
  }

  /** Returns the workflow once it has ended. One that failed is not an error: look at its status. */
  waitFor(id: string, options: WaitOptions = {}): Promise<Workflow> {
    const look = (signal: AbortSignal | undefined): Promise<Workflow> =>
      this.api.call("getWorkflow", { params: [id], signal });
    const wait = async (signal: AbortSignal): Promise<Workflow> => {
      for await (const event of this.watch(id, { signal })) if (isFinal(event)) break;
      return look(signal);
    };
    return waitUntilFinal({ kind: "workflow", id, isFinal, look, wait }, options);
  }

  /** Yields the workflow's progress as it stands and at each change, until it has ended. A broken stream is reopened. */
  watch(id: string, { signal }: Abortable = {}): AsyncGenerator<WorkflowEvent, void> {
    const states = follow(this.api, "watchWorkflow", () => ({ params: [id], signal }));
    return changes<WorkflowEvent>(states, JSON.stringify, isFinal);
  }

  /** Completes the steps that wait for this signal, with `result` as theirs. An early signal is kept. */
  signal(id: string, name: string, result: object = {}): Promise<void> {
    return this.api.call("signalWorkflow", { params: [id, name], input: result });
  }

  /** Cancels the unfinished steps, with their jobs and sub-workflows. */
  cancel(id: string): Promise<void> {
    return this.api.call("cancelWorkflow", { params: [id] });
  }

  /** Runs the unsuccessful steps of an ended workflow again. */
  retry(id: string): Promise<void> {
    return this.api.call("retryWorkflow", { params: [id] });
  }

  /** Removes a workflow that has ended, with its jobs and sub-workflows. */
  delete(id: string): Promise<void> {
    return this.api.call("deleteWorkflow", { params: [id] });
  }
}
