"""Serves the default queue with three tasks: greet succeeds, flaky succeeds on its second attempt, and charge fails
for good on a bad amount.

It reads QUEUEFLOW_SERVER_URL and QUEUEFLOW_WORKER_TOKEN, and finishes its running jobs before it exits on SIGINT or
SIGTERM.
"""

import asyncio

from queueflow import ActiveJob, Permanent, Worker

worker = Worker("default", concurrency=8)


@worker.task
def greet(job: ActiveJob) -> dict[str, str]:
    return {"greeting": f"Hello, {job.payload['name']}!"}


@worker.task
def flaky(job: ActiveJob) -> None:
    if job.attempt == 1:
        raise RuntimeError("the first attempt always fails")  # retried after the job's backoff


@worker.task
async def charge(job: ActiveJob) -> dict[str, int]:
    cents = job.payload["cents"]
    if cents <= 0:
        raise Permanent(f"cannot charge {cents} cents")  # dead-lettered at once
    await asyncio.sleep(0.1)  # in place of a call to a bank
    return {"charged": cents}


if __name__ == "__main__":
    worker.run()
