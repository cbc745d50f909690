from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from types import NoneType

from typing_extensions import Unpack

from ._events import Deadline, EventStream
from ._io import IO, Resource, call, iteration
from .types import Event, KeySettings, QueueList, QueueSettings, QueueState, QueueStats


class Queues(Resource[IO]):
    @call
    async def list(self) -> Sequence[QueueStats]:
        return (await self._api.call(QueueList, "GET /queues"))["queues"]

    @call
    async def pause(self, queue: str, *, until: datetime | str | None = None) -> QueueState:
        return await self._api.call(QueueState, "POST /queues/{queue}/pause", queue, body={"until": until}, resend=True)

    @call
    async def resume(self, queue: str) -> QueueState:
        return await self._api.call(QueueState, "POST /queues/{queue}/resume", queue, resend=True)

    @call
    async def settings(self, queue: str) -> QueueSettings:
        return await self._api.call(QueueSettings, "GET /queues/{queue}/settings", queue)

    @call
    async def set_settings(self, queue: str, **settings: Unpack[QueueSettings]) -> QueueSettings:
        """Replaces all of the queue's settings."""
        return await self._api.call(QueueSettings, "PUT /queues/{queue}/settings", queue, body=settings)

    @call
    async def key_settings(self, queue: str, key: str) -> KeySettings:
        return await self._api.call(KeySettings, "GET /queues/{queue}/keys/{key}", queue, key)

    @call
    async def set_key_settings(self, queue: str, key: str, **settings: Unpack[KeySettings]) -> KeySettings:
        """Gives one key its own limits."""
        return await self._api.call(KeySettings, "PUT /queues/{queue}/keys/{key}", queue, key, body=settings)

    @call
    async def delete_key_settings(self, queue: str, key: str) -> None:
        await self._api.call(NoneType, "DELETE /queues/{queue}/keys/{key}", queue, key)

    @iteration
    def events(self, queue: str, *, after: int | None = None) -> AsyncGenerator[Event, None]:
        """Yields every change of status on the queue: from now, or after an event's id, or with 0 all that are kept.

        Once connected it outlasts any outage, and misses and repeats nothing.
        """
        stream = EventStream(self._api, "GET /queues/{queue}/events", queue, after=after)
        return stream.events(Deadline(), outlast_outages=True)
