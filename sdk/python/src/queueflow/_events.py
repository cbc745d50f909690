"""Server-sent events, over as many connections as it takes."""

import math
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from ._api import LONG_POLL_SECS, Api, pause_secs
from ._errors import UnavailableError
from ._json import decode


class Deadline:
    def __init__(self, timeout_secs: float | None = None) -> None:
        self._timeout_secs = timeout_secs
        self._at = math.inf if timeout_secs is None else time.monotonic() + timeout_secs

    def left(self, at_most: float) -> float:
        """Returns how long the next wait may be."""
        return min(max(self._at - time.monotonic(), 0), at_most)

    def check(self) -> None:
        if time.monotonic() >= self._at:
            raise TimeoutError(f"not finished after {self._timeout_secs} seconds")


class EventStream:
    def __init__(self, api: Api[Any], route: str, name: str, *, after: int | None = None) -> None:
        self._api, self._route, self._name = api, route, name
        self._after = after
        self._frames = 0

    async def events(self, deadline: Deadline, *, outlast_outages: bool = False) -> AsyncGenerator[Any, None]:
        """Yields events without end. The server closes long streams by design, so one that worked is reopened."""
        failures = 0
        while True:
            frames, error = self._frames, UnavailableError("the event stream ended before it began")
            try:
                async with aclosing(self._connection(deadline)) as events:
                    async for event in events:
                        yield event
            except UnavailableError as cause:
                error = cause
            deadline.check()
            if self._frames > frames:
                failures = 0
            elif failures >= self._api.settings.retries and not (outlast_outages and frames):
                raise error
            else:
                await self._api.io.sleep(deadline.left(pause_secs(failures, error)))
                failures += 1

    async def _connection(self, deadline: Deadline) -> AsyncGenerator[Any, None]:
        timeout_secs = max(deadline.left(self._api.settings.timeout_secs + LONG_POLL_SECS), 1)
        unread = bytearray()
        async with aclosing(self._api.stream(self._route, self._name, {"after": self._after}, timeout_secs)) as chunks:
            async for chunk in chunks:
                unread += chunk
                if b"\n" not in chunk:
                    continue
                # A frame counts only once it is whole, so resuming never skips one that was cut short.
                *frames, unread = unread.split(b"\n\n")
                for frame in frames:
                    if (event := self._read(bytes(frame))) is not None:
                        yield event
                if frames and deadline.left(timeout_secs) < timeout_secs - 1:
                    return  # to reconnect, since a connection's timeout cannot be shortened

    def _read(self, frame: bytes) -> Any:
        fields = {name: value.strip() for name, _, value in (line.partition(b":") for line in frame.split(b"\n"))}
        if b"id" in fields:
            self._after = int(fields[b"id"])
        self._frames += b"id" in fields or b"data" in fields
        return decode(fields[b"data"]) if fields.get(b"event") == b"status" else None


FINAL_STATUSES = frozenset({"completed", "failed", "partially_failed", "cancelled"})


async def watch(
    stream: EventStream, identity: Callable[[Any], object], timeout_secs: float | None = None
) -> AsyncGenerator[Any, None]:
    """Yields each state up to a final one, without the repeat that a reopened stream starts with."""
    last = None
    async with aclosing(stream.events(Deadline(timeout_secs))) as states:
        async for state in states:
            final = state["status"] in FINAL_STATUSES
            if identity(state) != last:
                last = identity(state)
                yield state
            if final:
                return
