"""The conformance suite's worker for the Python SDK. The suite's package comment is its contract.

With the argument "async", every handler is async.
"""

import asyncio
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from queueflow import ActiveJob, Interrupted, Permanent, RetryAfter, Snooze, Worker

GLANCE_SECS = 0.02


def give_back(job: ActiveJob) -> object:
    return job.payload.get("value")


def large(job: ActiveJob) -> object:
    return {"text": "x" * job.payload["bytes"]}


def fail(job: ActiveJob) -> None:
    job.log("failing")
    message = job.payload["message"] * job.payload["times"]
    if job.payload.get("permanent"):
        raise Permanent(message)
    if "retry_after" in job.payload:
        raise RetryAfter(job.payload["retry_after"], message)
    raise RuntimeError(message)


def panic(job: ActiveJob) -> None:
    sys.exit(job.payload["message"])


def snooze(job: ActiveJob) -> None:
    raise Snooze(job.payload["secs"])


def follow(job: ActiveJob) -> None:
    for payload in job.payload["payloads"]:
        job.follow_up("next", payload, queue=job.payload["queue"])
    if job.payload.get("fail"):
        raise RuntimeError("told to fail")


def say(line: str) -> None:
    os.write(1, f"{line}\n".encode())  # in one piece, whatever other threads print


@contextlib.contextmanager
def holding(job: ActiveJob) -> Iterator[None]:
    """Is all of the tasks hold and note but the waiting."""
    noting = job.data["task_name"] == "note"
    if noting:
        for line in job.payload["lines"]:
            job.log(line)
        job.progress(job.payload["progress"])
    say(f"started {job.id}")
    try:
        yield
    except (Interrupted, asyncio.CancelledError):
        say(f"interrupted {job.id} {job.interruption}")
        raise
    if noting:
        job.log("last")
        job.progress("done")


def hold(job: ActiveJob) -> None:
    sleep = time.sleep if job.payload.get("stubborn") else job.sleep
    with holding(job):
        while not os.path.exists(job.payload["gate"]):
            sleep(GLANCE_SECS)


async def hold_async(job: ActiveJob) -> None:
    ignored = [asyncio.CancelledError] if job.payload.get("stubborn") else []
    with holding(job):
        while not os.path.exists(job.payload["gate"]):
            with contextlib.suppress(*ignored):
                await asyncio.sleep(GLANCE_SECS)


worker = Worker(
    os.environ["WORKER_QUEUE"],
    concurrency=int(os.environ["WORKER_CONCURRENCY"]),
    prefetch=int(os.environ["WORKER_PREFETCH"]),
    lease_secs=int(os.environ["WORKER_LEASE_SECS"]),
    drain_secs=int(os.environ["WORKER_DRAIN_SECS"]),
    unknown_task_delay_secs=int(os.environ["WORKER_UNKNOWN_TASK_SECS"]),
)
QUICK_TASKS = {"return": give_back, "large": large, "fail": fail, "panic": panic, "snooze": snooze, "follow": follow}


async def quick_async(job: ActiveJob) -> object:
    return QUICK_TASKS[job.data["task_name"]](job)


handlers: dict[str, Any] = {**QUICK_TASKS, "hold": hold, "note": hold}
if sys.argv[1:] == ["async"]:
    handlers = {**dict.fromkeys(QUICK_TASKS, quick_async), "hold": hold_async, "note": hold_async}
for task, handler in handlers.items():
    worker.task(task)(handler)
worker.run()
