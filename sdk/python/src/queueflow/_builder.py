"""Workflow definitions. The server checks the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, cast

from typing_extensions import TypedDict, Unpack

from ._options import Payload, nest
from .types import Condition, ConfigInput, CreateStep, CreateWorkflow, FanOut


@dataclass(frozen=True)
class When:
    """A test of a workflow's context. Make one from a Path, and combine them with &, | and ~."""

    condition: Condition

    def __and__(self, other: When) -> When:
        return When({"all": [*self.condition.get("all", [self.condition]), other.condition]})

    def __or__(self, other: When) -> When:
        return When({"any": [*self.condition.get("any", [self.condition]), other.condition]})

    def __invert__(self) -> When:
        return When({"not": self.condition})

    def __bool__(self) -> NoReturn:
        raise TypeError("the server tests a condition; combine conditions with &, | and ~ in place of and, or and not")


@dataclass(frozen=True, eq=False)
class Path:
    """Names a value in a workflow's context, as in "quote.lines.0.cents". Comparing it gives a When."""

    path: str

    def exists(self) -> When:
        """Holds if the value is present and not null."""
        return When({"path": self.path, "op": "exists"})

    def contains(self, value: object) -> When:
        """Holds for an element of the array, a part of the string or a key of the object."""
        return When({"path": self.path, "op": "contains", "value": value})

    def is_in(self, choices: Iterable[object]) -> When:
        return When({"path": self.path, "op": "in", "value": list(choices)})

    def __eq__(self, value: object) -> When:  # type: ignore[override]
        return When({"path": self.path, "op": "eq", "value": value})

    def __ne__(self, value: object) -> When:  # type: ignore[override]
        return When({"path": self.path, "op": "ne", "value": value})

    def __gt__(self, value: object) -> When:
        return When({"path": self.path, "op": "gt", "value": value})

    def __ge__(self, value: object) -> When:
        return When({"path": self.path, "op": "gte", "value": value})

    def __lt__(self, value: object) -> When:
        return When({"path": self.path, "op": "lt", "value": value})

    def __le__(self, value: object) -> When:
        return When({"path": self.path, "op": "lte", "value": value})


class WorkflowOptions(TypedDict, total=False):
    context: dict[str, Any]
    metadata: dict[str, Any]
    tags: list[str]
    timeout_secs: int


class StepOptions(TypedDict, total=False):
    after: str | Iterable[str]
    when: When
    on_failure: Literal["halt", "skip", "continue"]
    metadata: dict[str, Any]


class TaskOptions(StepOptions, ConfigInput, total=False):
    fan_out: FanOut


class WorkflowBuilder:
    """Collects a workflow's steps. Each method adds one and returns its name, for a later step's after."""

    def __init__(self, name: str, **options: Unpack[WorkflowOptions]) -> None:
        self.definition: CreateWorkflow = {"name": name, "steps": [], **options}

    def task(self, name: str, task: str, payload: Payload | None = None, **options: Unpack[TaskOptions]) -> str:
        """Adds a step that runs a job, or with fan_out a job for each item of an array."""
        return self._add(name, options, task_name=task, payload=payload)

    def child(
        self,
        name: str,
        workflow: WorkflowBuilder | CreateWorkflow,
        payload: Payload | None = None,
        **options: Unpack[StepOptions],
    ) -> str:
        """Adds a step that runs another workflow, with the payload laid over its context."""
        return self._add(name, options, workflow=definition_of(workflow), payload=payload)

    def signal(self, name: str, signal: str, *, timeout_secs: int | None = None, **options: Unpack[StepOptions]) -> str:
        """Adds a step that waits for Workflows.signal."""
        return self._add(name, options, signal=signal, signal_timeout_secs=timeout_secs)

    def sleep(self, name: str, secs: int, **options: Unpack[StepOptions]) -> str:
        return self._add(name, options, sleep_secs=secs)

    def _add(self, name: str, options: Mapping[str, object], **fields: object) -> str:
        step = nest(options, name=name, **fields)
        after = step.pop("after", ())
        step["depends_on"] = [after] if isinstance(after, str) else list(after)
        if isinstance(when := step.get("when"), When):
            step["when"] = when.condition
        self.definition["steps"].append(cast(CreateStep, step))
        return name


def definition_of(workflow: WorkflowBuilder | CreateWorkflow) -> CreateWorkflow:
    return workflow.definition if isinstance(workflow, WorkflowBuilder) else workflow
