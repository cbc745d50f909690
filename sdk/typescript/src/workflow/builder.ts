import type { ConfigInput, CreateStep } from "../generated/schemas.js";
import { checkFinite, checkNames, type Input, toWire } from "../input.js";
import type { Condition, CreateWorkflowRequest, FanOut, OnFailure, OnSuccess } from "../types.js";
import { validateWorkflow } from "./validate.js";

export type FanOutOptions = Input<FanOut>;

/** What every kind of step takes. */
export interface BaseStepOptions {
  /** The steps that must succeed before this one starts. */
  after?: readonly string[] | undefined;
  /** Skips the step unless this holds of the context once the step is ready. The steps after it run either way. */
  when?: Condition | undefined;
  /** Default "halt". */
  onFailure?: OnFailure | undefined;
  onSuccess?: OnSuccess | undefined;
  metadata?: object | undefined;
}

export interface SubWorkflowStepOptions extends BaseStepOptions {
  payload?: object | undefined;
  /** Spelt as on the wire: `max_retries`, `timeout_secs` and so on. */
  config?: ConfigInput | undefined;
  queue?: string | undefined;
}

export interface StepOptions extends SubWorkflowStepOptions {
  /** Runs one job for each item of an array in the context. */
  fanOut?: FanOutOptions | undefined;
}

export interface SignalStepOptions extends BaseStepOptions {
  /** After this the step completes with `{"timed_out": true}`. Default: never. */
  timeoutSecs?: number | undefined;
}

export type WorkflowDefinition = WorkflowBuilder | CreateWorkflowRequest;

const BASE_NAMES = ["after", "when", "onFailure", "onSuccess", "metadata"];
const STEP_NAMES = new Set([...BASE_NAMES, "payload", "config", "queue", "fanOut"]);
const SIGNAL_NAMES = new Set([...BASE_NAMES, "timeoutSecs"]);

/** Begins a workflow. */
export function wf(name: string): WorkflowBuilder {
  return new WorkflowBuilder(name);
}

/** Describes a workflow. Each method changes the builder and returns it. */
export class WorkflowBuilder {
  readonly #workflow: Omit<CreateWorkflowRequest, "steps">;
  readonly #steps: CreateStep[] = [];

  constructor(name: string) {
    this.#workflow = { name };
  }

  /** Adds a step that runs a job, whose result becomes the step's. */
  step(name: string, task: string, options: StepOptions = {}): this {
    return this.#add({ name, task_name: task }, options);
  }

  /** Adds a step that runs another workflow, whose final context becomes the step's result. */
  subWorkflow(name: string, child: WorkflowDefinition, options: SubWorkflowStepOptions = {}): this {
    return this.#add({ name, workflow: bodyOf(child) }, options);
  }

  /** Adds a step that waits for `workflows.signal` to supply its result. */
  signal(name: string, signal: string, options: SignalStepOptions = {}): this {
    checkFinite("timeoutSecs", options.timeoutSecs);
    return this.#add({ name, signal, signal_timeout_secs: options.timeoutSecs }, options, SIGNAL_NAMES);
  }

  /** Adds a step that waits for up to 30 days, and needs no worker to do so. */
  sleep(name: string, secs: number, options: BaseStepOptions = {}): this {
    checkFinite("a sleep", secs);
    return this.#add({ name, sleep_secs: secs }, options);
  }

  /** Merges into the context that the workflow starts with. */
  context(values: object): this {
    this.#workflow.context = { ...this.#workflow.context, ...values };
    return this;
  }

  /** Merges into the workflow's metadata. */
  metadata(values: object): this {
    this.#workflow.metadata = { ...this.#workflow.metadata, ...values };
    return this;
  }

  /** Adds tags, which the workflow's jobs and sub-workflows inherit. */
  tags(...tags: string[]): this {
    this.#workflow.tags = [...(this.#workflow.tags ?? []), ...tags];
    return this;
  }

  /** Fails the workflow if it has not ended this long after its creation. */
  timeout(secs: number): this {
    this.#workflow.timeout_secs = secs;
    return this;
  }

  /** Returns the request, or throws `WorkflowValidationError`. */
  build(): CreateWorkflowRequest {
    const workflow = { ...this.#workflow, steps: [...this.#steps] };
    validateWorkflow(workflow);
    return workflow;
  }

  #add(step: CreateStep, options: StepOptions, known = STEP_NAMES): this {
    checkNames("a step", options, known);
    const { after, when, onFailure, onSuccess, metadata, payload, config, queue, fanOut } = options;
    if (after) step.depends_on = after;
    if (when) step.when = when;
    if (onFailure) step.on_failure = onFailure;
    if (onSuccess) step.on_success = onSuccess;
    if (metadata) step.metadata = metadata;
    if (payload) step.payload = payload;
    if (config) step.config = toWire<ConfigInput>(config);
    if (queue !== undefined) step.queue = queue;
    if (fanOut) step.fan_out = toWire<FanOut>(fanOut);
    this.#steps.push(step);
    return this;
  }
}

export function bodyOf(workflow: WorkflowDefinition): CreateWorkflowRequest {
  return workflow instanceof WorkflowBuilder ? workflow.build() : workflow;
}
