"""Lets concurrent creates share requests, in which each item still succeeds or fails by itself."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar

from ._api import Api
from ._errors import InvalidError, UnavailableError, refusal
from ._io import AsyncIO
from ._json import fitting

# One group is committed while the next is on its way. More would only make the groups smaller.
GROUPS_IN_FLIGHT = 2

Result = TypeVar("Result", bound=Mapping[str, object])


def has_key(item: Mapping[str, object]) -> bool:
    """Tells whether the item is safe to send twice. The server ignores a blank key."""
    return bool(str(item.get("idempotency_key") or "").strip())


class Grouper(Generic[Result]):
    """Tasks send the groups, so that cancelling one caller harms no other. A blocking client sends each item alone."""

    def __init__(self, api: Api[Any], create_each: Callable[[Api[Any], list[bytes]], Awaitable[list[Result]]]) -> None:
        self._api = api
        self._create_each = create_each
        self._waiting: deque[tuple[bytes, asyncio.Future[Result]]] = deque()
        self._senders: set[asyncio.Task[None]] = set()

    async def create(self, item: bytes, *, resend: bool) -> Result:
        attempt = self._join if isinstance(self._api.io, AsyncIO) else self._send_alone
        result = await self._api.retry(lambda: attempt(item), resend)
        if "error" in result:
            raise refusal(400, str(result["error"]))
        return result

    async def _request(self, items: list[bytes]) -> list[Result]:
        results = await self._create_each(self._api, items)
        if len(results) != len(items):
            raise UnavailableError(f"{len(results)} answers to {len(items)} items")
        return results

    async def _send_alone(self, item: bytes) -> Result:
        return (await self._request([item]))[0]

    def _join(self, item: bytes) -> Awaitable[Result]:
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        self._start_sender()
        return result

    def _start_sender(self) -> None:
        if self._waiting and len(self._senders) < GROUPS_IN_FLIGHT:
            sender = asyncio.create_task(self._send_waiting())
            self._senders.add(sender)
            sender.add_done_callback(self._replace_sender)

    def _replace_sender(self, sender: "asyncio.Task[None]") -> None:
        self._senders.remove(sender)
        if not sender.cancelled():
            self._start_sender()

    async def _send_waiting(self) -> None:
        group = [self._waiting.popleft() for _ in range(fitting(len(item) for item, _ in self._waiting))]
        if group := [(item, result) for item, result in group if not result.cancelled()]:
            await self._send(group)

    async def _send(self, group: list[tuple[bytes, "asyncio.Future[Result]"]]) -> None:
        try:
            answers = await self._request([item for item, _ in group])
        except Exception as error:
            if isinstance(error, InvalidError) and len(group) > 1:
                # Nothing was stored. Halving finds the item at fault, or a size that the server takes.
                await self._send(group[: len(group) // 2])
                await self._send(group[len(group) // 2 :])
            for _, result in group:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result), answer in zip(group, answers, strict=True):
                if not result.done():
                    result.set_result(answer)
