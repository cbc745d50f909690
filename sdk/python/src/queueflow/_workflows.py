from collections.abc import AsyncGenerator, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any

from typing_extensions import Unpack

from ._api import Api
from ._builder import WorkflowBuilder, definition_of
from ._events import EventStream, watch
from ._grouper import Grouper, has_key
from ._io import IO, Resource, call, iteration
from ._json import enclose, encode
from ._options import Payload
from ._paging import Listing
from .types import (
    CreatedEachWorkflow,
    CreateWorkflow,
    Diagram,
    StepList,
    StepState,
    Workflow,
    WorkflowEvent,
    WorkflowFilter,
    WorkflowPage,
    WorkflowResult,
)

_WORKFLOWS = Listing(WorkflowPage, "GET /workflows", "workflows", WorkflowFilter)


async def _create_each(api: Api[Any], workflows: list[bytes]) -> list[WorkflowResult]:
    body = enclose("workflows", workflows)
    return (await api.call(CreatedEachWorkflow, "POST /workflows/each", body=body, once=True))["results"]


class Workflows(Resource[IO]):
    def __init__(self, api: Api[IO]) -> None:
        super().__init__(api)
        self._grouper = Grouper(api, _create_each)

    @call
    async def create(self, workflow: WorkflowBuilder | CreateWorkflow, *, idempotency_key: str | None = None) -> str:
        """Starts a workflow and returns its id."""
        item = {**definition_of(workflow), "idempotency_key": idempotency_key}
        return (await self._grouper.create(encode(item), resend=has_key(item)))["workflow_id"]

    @call
    async def get(self, workflow_id: str) -> Workflow:
        return await self._get(workflow_id)

    async def _get(self, workflow_id: str) -> Workflow:
        return await self._api.call(Workflow, "GET /workflows/{id}", workflow_id)

    @iteration
    def list(self, *, oldest_first: bool = False, **where: Unpack[WorkflowFilter]) -> AsyncGenerator[Workflow, None]:
        return _WORKFLOWS.items(self._api, where, oldest_first)

    @call
    async def count(self, **where: Unpack[WorkflowFilter]) -> int:
        return await _WORKFLOWS.count(self._api, where)

    @call
    async def steps(self, workflow_id: str) -> Sequence[StepState]:
        return (await self._api.call(StepList, "GET /workflows/{id}/steps", workflow_id))["steps"]

    @call
    async def diagram(self, workflow_id: str) -> str:
        """Draws the graph in Mermaid."""
        return (await self._api.call(Diagram, "GET /workflows/{id}/diagram", workflow_id))["diagram"]

    @call
    async def wait(self, workflow_id: str, *, timeout_secs: float | None = None) -> Workflow:
        """Returns the workflow once it has ended in any way, or raises TimeoutError."""
        async for _ in self._watch(workflow_id, timeout_secs):
            pass
        return await self._get(workflow_id)

    @iteration
    def watch(self, workflow_id: str) -> AsyncGenerator[WorkflowEvent, None]:
        """Yields the state of the workflow and its steps as it stands and at each change, up to a final one."""
        return self._watch(workflow_id, None)

    def _watch(self, workflow_id: str, timeout_secs: float | None) -> AsyncGenerator[WorkflowEvent, None]:
        stream = EventStream(self._api, "GET /workflows/{id}/events", workflow_id)
        return watch(stream, itemgetter("status", "steps"), timeout_secs)

    @call
    async def signal(self, workflow_id: str, name: str, result: Payload | None = None) -> None:
        """Completes the step that waits for the signal."""
        await self._api.call(NoneType, "POST /workflows/{id}/signals/{name}", workflow_id, name, body=result or {})

    @call
    async def cancel(self, workflow_id: str) -> None:
        await self._api.call(NoneType, "POST /workflows/{id}/cancel", workflow_id)

    @call
    async def retry(self, workflow_id: str) -> None:
        """Runs an ended workflow's unsuccessful steps again."""
        await self._api.call(NoneType, "POST /workflows/{id}/retry", workflow_id)

    @call
    async def delete(self, workflow_id: str) -> None:
        """Removes an ended workflow and its jobs."""
        await self._api.call(NoneType, "DELETE /workflows/{id}", workflow_id)
