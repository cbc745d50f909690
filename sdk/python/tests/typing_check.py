"""Read by mypy and never run: each client has its own signatures, and an ignore below fails unless it is needed."""

from typing_extensions import assert_type

from queueflow import ActiveJob, AsyncClient, Client, Worker
from queueflow.types import Job, WhoAmI


def blocking(client: Client) -> None:
    assert_type(client.jobs.enqueue("greet", {"name": "world"}, queue="mail", max_retries=0), str)
    assert_type(next(client.jobs.list(queue="mail")), Job)
    assert_type(client.whoami(), WhoAmI)
    client.jobs.enqueue("greet", max_retrys=0)  # type: ignore[call-arg]
    client.jobs.enqueue("greet", priority="high")  # type: ignore[arg-type]


async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.jobs.enqueue("greet"), str)
    assert_type(await anext(client.jobs.watch("id")), Job)
    client.jobs.cancel("id")  # type: ignore[unused-coroutine]


def handlers(worker: Worker, job: ActiveJob) -> None:
    @worker.task
    def count(job: ActiveJob) -> int:
        return job.attempt

    @worker.task("misfit")  # type: ignore[type-var]
    def misfit(payload: dict[str, int]) -> None: ...

    assert_type(count(job), int)
