// The faults that show in a workflow's shape alone. Sizes and settings are the server's to judge.
import { WorkflowValidationError } from "../errors.js";
import type { Condition, CreateStep, CreateWorkflow } from "../generated/schemas.js";

export function validateWorkflow({ name, steps, timeout_secs }: CreateWorkflow): void {
  if (isBlank(name)) throw new WorkflowValidationError("the workflow has no name");
  if (steps.length === 0) throw new WorkflowValidationError(`workflow "${name}" has no steps`);
  if (timeout_secs !== undefined && !isCount(timeout_secs)) {
    throw new WorkflowValidationError(`the timeout must be a positive whole number of seconds, not ${timeout_secs}`);
  }
  for (const step of steps) {
    const fault = faultOfStep(step);
    if (fault) throw new WorkflowValidationError(`step "${step.name}": ${fault}`);
  }
  validateGraph(steps);
}

function faultOfStep(step: CreateStep): string | undefined {
  const { name, task_name, workflow, signal, sleep_secs, depends_on, fan_out, when } = step;
  if (isBlank(name)) return "it has no name";
  if (isBlank(task_name ?? signal) && !workflow && sleep_secs === undefined) return "it has no task or signal";
  if (depends_on && !Array.isArray(depends_on)) return "after must be a list of names";
  if (fan_out) {
    if (task_name === undefined) return "only a step with a task can fan out";
    if (isBlank(fan_out.path)) return "fanOut has no path";
    if (fan_out.item_key === "" || fan_out.item_key === "_context") return 'itemKey must not be empty or "_context"';
    if (!isCount(fan_out.max_items ?? 1)) return "maxItems must be a positive whole number";
  }
  return when && faultOfCondition(when);
}

function faultOfCondition({ path, op, value = null, all, any, not }: Condition): string | undefined {
  if ([path, all, any, not].filter((form) => form !== undefined).length !== 1) {
    return "a condition has exactly one of path, all, any and not";
  }
  if (path === undefined) {
    if (op !== undefined || value !== null) return "op and value go only with a path";
    const parts = not ? [not] : (all ?? any ?? []);
    return parts.length === 0 ? "all and any must not be empty" : parts.map(faultOfCondition).find(Boolean);
  }
  if (isBlank(path)) return "a condition's path must not be blank";
  if (op === "exists") return value === null ? undefined : 'op "exists" takes no value';
  if (op !== undefined && value === null) return `op "${op}" needs a value`;
  return op === "in" && !Array.isArray(value) ? 'op "in" needs a list as its value' : undefined;
}

interface Vertex {
  step: CreateStep;
  unmet: number;
  dependents: Vertex[];
}

/** Runs the graph in thought. Steps that never become ready are in a cycle, or behind one. */
function validateGraph(steps: readonly CreateStep[]): void {
  const vertices = new Map<string, Vertex>();
  for (const step of steps) {
    if (vertices.has(step.name)) throw new WorkflowValidationError(`duplicate step name "${step.name}"`);
    vertices.set(step.name, { step, unmet: step.depends_on?.length ?? 0, dependents: [] });
  }

  const ready: Vertex[] = [];
  for (const vertex of vertices.values()) {
    if (vertex.unmet === 0) ready.push(vertex);
    for (const name of vertex.step.depends_on ?? []) {
      const needed = vertices.get(name);
      if (!needed) throw new WorkflowValidationError(`step "${vertex.step.name}" depends on unknown step "${name}"`);
      needed.dependents.push(vertex);
    }
  }
  for (const { step, dependents } of ready) {
    vertices.delete(step.name);
    for (const dependent of dependents) if (--dependent.unmet === 0) ready.push(dependent);
  }
  if (vertices.size > 0) throw new WorkflowValidationError(`the steps form a cycle: ${cycleIn(vertices).join(" -> ")}`);
}

/** Every stuck step waits for another, so following them must come round. */
function cycleIn(stuck: Map<string, Vertex>): string[] {
  const walked = new Set<string>();
  let [name = ""] = stuck.keys();
  while (!walked.has(name)) {
    walked.add(name);
    name = stuck.get(name)?.step.depends_on?.find((needed) => stuck.has(needed)) ?? name;
  }
  const path = [...walked];
  return [...path.slice(path.indexOf(name)), name];
}

const isBlank = (text: unknown): boolean => typeof text !== "string" || text.trim() === "";
const isCount = (value: number): boolean => Number.isInteger(value) && value > 0;
