import secrets
from collections.abc import AsyncGenerator
from types import NoneType
from typing import Any

from typing_extensions import Unpack

from ._io import IO, Resource, call, iteration
from ._options import Payload, nest
from ._paging import Listing
from .types import ConfigInput, CreatedCron, CreatedJob, Cron, CronFilter, CronPage, Dedupe, FullCron, UpcomingRuns

_SCHEDULES = Listing(CronPage, "GET /cron", "crons", CronFilter)


class ScheduleOptions(ConfigInput, total=False):
    dedupe: Dedupe
    metadata: dict[str, Any]
    tags: list[str]
    timezone: str


class Schedules(Resource[IO]):
    @call
    async def put(
        self, name: str, cron_expr: str, task: str, payload: Payload | None = None, **options: Unpack[ScheduleOptions]
    ) -> FullCron:
        """Creates or redefines a schedule, and so is safe to call at every start."""
        body = nest(options, cron_expr=cron_expr, task_name=task, payload=payload)
        return await self._api.call(FullCron, "PUT /cron/by-name/{name}", name, body=body)

    @call
    async def create(
        self, name: str, cron_expr: str, task: str, payload: Payload | None = None, **options: Unpack[ScheduleOptions]
    ) -> str:
        """Creates a schedule whose name must be new, and returns its id."""
        body = nest(options, name=name, cron_expr=cron_expr, task_name=task, payload=payload)
        return (await self._api.call(CreatedCron, "POST /cron", body=body))["cron_id"]

    @call
    async def get(self, cron_id: str) -> Cron:
        return await self._api.call(Cron, "GET /cron/{id}", cron_id)

    @call
    async def get_by_name(self, name: str) -> FullCron:
        return await self._api.call(FullCron, "GET /cron/by-name/{name}", name)

    @iteration
    def list(self, *, oldest_first: bool = False, **where: Unpack[CronFilter]) -> AsyncGenerator[Cron, None]:
        return _SCHEDULES.items(self._api, where, oldest_first)

    @call
    async def count(self, **where: Unpack[CronFilter]) -> int:
        return await _SCHEDULES.count(self._api, where)

    @call
    async def next_runs(self, cron_id: str, count: int | None = None) -> UpcomingRuns:
        return await self._api.call(UpcomingRuns, "GET /cron/{id}/next", cron_id, query={"count": count})

    @call
    async def run(self, cron_id: str) -> str:
        """Creates the schedule's job now, and returns its id."""
        return (await self._api.call(CreatedJob, "POST /cron/{id}/run", cron_id, key=secrets.token_urlsafe()))["job_id"]

    @call
    async def pause(self, cron_id: str) -> None:
        await self._api.call(NoneType, "POST /cron/{id}/pause", cron_id, resend=True)

    @call
    async def resume(self, cron_id: str) -> None:
        await self._api.call(NoneType, "POST /cron/{id}/resume", cron_id, resend=True)

    @call
    async def delete(self, cron_id: str) -> None:
        await self._api.call(NoneType, "DELETE /cron/{id}", cron_id)

    @call
    async def delete_by_name(self, name: str) -> None:
        await self._api.call(NoneType, "DELETE /cron/by-name/{name}", name)
