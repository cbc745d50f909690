"""Creating jobs in as few requests as will hold them."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from ._api import Api
from ._errors import ConflictError, InvalidError, QueueFlowError
from ._grouper import has_key
from ._json import enclose, encode_item, fitting
from .types import CreatedBatch, CreatedEach, CreateJob, CreateResult


async def create_each(api: Api[Any], jobs: list[bytes]) -> list[CreateResult]:
    return (await api.call(CreatedEach, "POST /jobs/each", body=enclose("jobs", jobs), once=True))["results"]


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
