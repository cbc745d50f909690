import math
from collections.abc import AsyncGenerator, Iterable, Sequence
from operator import itemgetter
from types import NoneType

from typing_extensions import Unpack

from ._api import LONG_POLL_SECS, Api
from ._enqueue import create_batch, create_each
from ._events import FINAL_STATUSES, Deadline, EventStream, watch
from ._grouper import Grouper, has_key
from ._io import IO, Resource, call, iteration
from ._json import encode_item
from ._options import JobOptions, Payload, new_job
from ._paging import Listing
from .types import (
    CancelJobs,
    CancelledJobs,
    CreateJob,
    CreateResult,
    DeletedJobs,
    DeleteJobs,
    Explanation,
    History,
    Job,
    JobFilter,
    JobPage,
)

_JOBS = Listing(JobPage, "GET /jobs", "jobs", JobFilter)


class Jobs(Resource[IO]):
    def __init__(self, api: Api[IO]) -> None:
        super().__init__(api)
        self._grouper = Grouper(api, create_each)

    @call
    async def enqueue(self, task: str, payload: Payload | None = None, **options: Unpack[JobOptions]) -> str:
        """Creates a job, and returns its id once it is committed."""
        return (await self._submit(new_job(task, payload, **options)))["job_id"]

    @call
    async def submit(self, job: CreateJob) -> CreateResult:
        """Is enqueue for callers who need to know whether another job already held the idempotency or dedupe key."""
        return {"duplicate": False, **await self._submit(job)}

    async def _submit(self, job: CreateJob) -> CreateResult:
        return await self._grouper.create(encode_item("job", job), resend=has_key(job))

    @call
    async def enqueue_batch(self, jobs: Iterable[CreateJob], *, idempotency_key: str | None = None) -> Sequence[str]:
        """Creates jobs and returns their ids in order.

        Up to 1000 jobs and 2 MiB are created all or not at all. A larger batch is split, and if a later part fails,
        the error has the created_ids. With a key, repeating the call creates only the parts that are missing.
        """
        return await create_batch(self._api, jobs, idempotency_key)

    @call
    async def get(self, job_id: str) -> Job:
        return await self._api.call(Job, "GET /jobs/{id}", job_id)

    @iteration
    def list(self, *, oldest_first: bool = False, **where: Unpack[JobFilter]) -> AsyncGenerator[Job, None]:
        """Yields the matching jobs, fetching pages as they are needed."""
        return _JOBS.items(self._api, where, oldest_first)

    @call
    async def count(self, **where: Unpack[JobFilter]) -> int:
        return await _JOBS.count(self._api, where)

    @call
    async def history(self, job_id: str) -> History:
        """Returns the job's attempts with their logs, and its latest progress."""
        return await self._api.call(History, "GET /jobs/{id}/attempts", job_id)

    @call
    async def explain(self, job_id: str) -> Explanation:
        """Says why the job is not running."""
        return await self._api.call(Explanation, "GET /jobs/{id}/explain", job_id)

    @call
    async def wait(self, job_id: str, *, timeout_secs: float | None = None) -> Job:
        """Returns the job once it is completed, failed or cancelled, or raises TimeoutError."""
        deadline = Deadline(timeout_secs)
        while True:
            secs = math.ceil(deadline.left(LONG_POLL_SECS))
            job = await self._api.call(Job, "GET /jobs/{id}/wait", job_id, query={"wait_secs": secs}, wait_secs=secs)
            if job["status"] in FINAL_STATUSES:
                return job
            deadline.check()

    @iteration
    def watch(self, job_id: str) -> AsyncGenerator[Job, None]:
        """Yields the job as it stands and again when its status changes, up to a final one."""
        return watch(EventStream(self._api, "GET /jobs/{id}/events", job_id), itemgetter("status", "delivery_count"))

    @call
    async def promote(self, job_id: str) -> None:
        """Makes a job that is delayed, or waiting for a retry, due now."""
        await self._api.call(NoneType, "POST /jobs/{id}/promote", job_id)

    @call
    async def cancel(self, job_id: str) -> None:
        await self._api.call(NoneType, "POST /jobs/{id}/cancel", job_id)

    @call
    async def cancel_many(self, **where: Unpack[CancelJobs]) -> int:
        """Cancels the oldest unfinished jobs that match, up to the limit, and returns how many."""
        return (await self._api.call(CancelledJobs, "POST /jobs/cancel", body=where))["cancelled"]

    @call
    async def delete(self, job_id: str) -> None:
        """Removes a finished job with its attempts, logs and dead letter."""
        await self._api.call(NoneType, "DELETE /jobs/{id}", job_id)

    @call
    async def delete_many(self, **where: Unpack[DeleteJobs]) -> int:
        """Removes the oldest finished jobs that match, up to the limit, and returns how many."""
        return (await self._api.call(DeletedJobs, "POST /jobs/delete", body=where))["deleted"]
