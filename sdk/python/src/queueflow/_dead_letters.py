from collections.abc import AsyncGenerator
from types import NoneType

from typing_extensions import Unpack

from ._io import IO, Resource, call, iteration
from ._paging import Listing
from ._settings import check_names
from .types import (
    CreatedJob,
    DeadLetter,
    DeadLetterFilter,
    DeadLetterGroups,
    DeadLetterPage,
    ReplayDeadLetters,
    ReplayedDeadLetters,
)

_LETTERS = Listing(DeadLetterPage, "GET /dlq", "dead_letters", DeadLetterFilter)


class DeadLetters(Resource[IO]):
    @call
    async def get(self, letter_id: int) -> DeadLetter:
        return await self._api.call(DeadLetter, "GET /dlq/{id}", letter_id)

    @iteration
    def list(
        self, *, oldest_first: bool = False, **where: Unpack[DeadLetterFilter]
    ) -> AsyncGenerator[DeadLetter, None]:
        return _LETTERS.items(self._api, where, oldest_first)

    @call
    async def count(self, **where: Unpack[DeadLetterFilter]) -> int:
        return await _LETTERS.count(self._api, where)

    @call
    async def groups(self, *, limit: int | None = None, **where: Unpack[DeadLetterFilter]) -> DeadLetterGroups:
        """Counts the matching dead letters by task and error."""
        check_names(where, DeadLetterFilter)
        return await self._api.call(DeadLetterGroups, "GET /dlq/groups", query={**where, "limit": limit})

    @call
    async def replay(self, letter_id: int) -> str:
        """Runs a dead letter again as a new job, and returns that job's id."""
        return (await self._api.call(CreatedJob, "POST /dlq/{id}/replay", letter_id))["job_id"]

    @call
    async def replay_many(self, **where: Unpack[ReplayDeadLetters]) -> ReplayedDeadLetters:
        """Replays the oldest dead letters that match, up to the limit."""
        return await self._api.call(ReplayedDeadLetters, "POST /dlq/replay", body=where)

    @call
    async def delete(self, letter_id: int) -> None:
        """Removes a dead letter and its job."""
        await self._api.call(NoneType, "DELETE /dlq/{id}", letter_id)
