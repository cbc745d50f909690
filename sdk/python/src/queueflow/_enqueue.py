"""Creating jobs in as few requests as will hold them."""

import asyncio
from collections import deque
from collections.abc import Iterable
from typing import Any

from ._api import Api
from ._errors import ConflictError, InvalidError, QueueFlowError, UnavailableError, refusal
from ._json import enclose, encode_item, fitting
from .types import CreatedBatch, CreatedEach, CreateJob, CreateResult

# One group is committed while the next is on its way. More would only make the groups smaller.
GROUPS_IN_FLIGHT = 2


def has_key(job: CreateJob) -> bool:
    """Tells whether the job is safe to send twice. The server ignores a blank key."""
    return bool(str(job.get("idempotency_key") or "").strip())


async def create_each(api: Api[Any], jobs: list[bytes]) -> list[CreateResult]:
    results = (await api.call(CreatedEach, "POST /jobs/each", body=enclose("jobs", jobs), once=True))["results"]
    if len(results) != len(jobs):
        raise UnavailableError(f"{len(results)} answers to {len(jobs)} jobs")
    return results


def accepted(result: CreateResult) -> CreateResult:
    if "error" in result:
        raise refusal(400, result["error"])
    return result


async def create_batch(api: Api[Any], jobs: Iterable[CreateJob], key: str | None) -> list[str]:
    if key is not None and not key.strip():
        raise InvalidError("the idempotency key must not be blank")
    unsent: deque[bytes] = deque()
    all_keyed = True
    for index, job in enumerate(jobs):
        try:
            unsent.append(encode_item("job", job))
        except InvalidError as error:
            raise InvalidError(f"jobs[{index}]: {error}") from error
        all_keyed = all_keyed and has_key(job)

    ids: list[str] = []
    try:
        while unsent:
            part = [unsent.popleft() for _ in range(fitting(map(len, unsent)))]
            part_key = f"{key}#{len(ids)}" if key and ids else key
            body = enclose("jobs", part)
            created = await api.call(
                CreatedBatch, "POST /jobs/batch", body=body, key=part_key, resend=bool(key) or all_keyed
            )
            if created["count"] != len(part):
                raise ConflictError(f"key {part_key!r} belongs to a batch of {created['count']} jobs, not {len(part)}")
            ids += created["job_ids"]
    except QueueFlowError as error:
        if ids:
            error.created_ids, error.args = ids, (f"in the part that starts at job {len(ids)}: {error}",)
        raise
    return ids


Waiter = tuple[bytes, "asyncio.Future[CreateResult]"]


class Grouper:
    """Lets concurrent enqueues share requests. Tasks send them, so that cancelling one caller harms no other."""

    def __init__(self, api: Api[Any]) -> None:
        self._api = api
        self._waiting: deque[Waiter] = deque()
        self._senders: set[asyncio.Task[None]] = set()

    def create(self, job: bytes) -> "asyncio.Future[CreateResult]":
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((job, result))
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
        group = [self._waiting.popleft() for _ in range(fitting(len(job) for job, _ in self._waiting))]
        if group := [(job, result) for job, result in group if not result.cancelled()]:
            await self._send(group)

    async def _send(self, group: list[Waiter]) -> None:
        try:
            answers = await create_each(self._api, [job for job, _ in group])
        except Exception as error:
            if isinstance(error, InvalidError) and len(group) > 1:
                # Nothing was stored. Halving finds the job at fault, or a size that the server takes.
                await self._send(group[: len(group) // 2])
                await self._send(group[len(group) // 2 :])
            for _, result in group:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result), answer in zip(group, answers, strict=True):
                if not result.done():
                    result.set_result(answer)
