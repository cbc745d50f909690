"""Does the Python SDK's part of a benchmark. tests/bench/driver.go has the orders that it takes."""

import asyncio
import itertools
import os
import sys
import threading
from collections.abc import Awaitable, Callable

from queueflow import ActiveJob, AsyncClient, Worker, WorkflowBuilder, new_job

TASK = "noop"
BATCH_SIZE = 1000
FLOW_STEPS = 4


def payload(n: int) -> dict[str, object]:
    return {"n": n, "to": "user@example.com", "body": "x" * 56}


def new_flow(n: int) -> WorkflowBuilder:
    flow = WorkflowBuilder("flow")
    flow.task("parent", TASK, payload(n), after=[flow.task(name, TASK, payload(n)) for name in "abc"])
    return flow


async def produce(producers: int, numbers: range, create: Callable[[int], Awaitable[object]]) -> None:
    untaken = iter(numbers)

    async def producer() -> None:
        for n in untaken:
            await create(n)

    await asyncio.gather(*(producer() for _ in range(producers)))


class Crew:
    """A worker that is to run a known number of jobs."""

    def __init__(self, jobs: int) -> None:
        self.jobs, self.runs, self.done = jobs, itertools.count(1), threading.Event()
        self.worker = Worker(
            "default", concurrency=int(os.environ["BENCH_CONCURRENCY"]), prefetch=int(os.environ["BENCH_PREFETCH"])
        )
        self.worker.task(TASK)(self.handle)
        self.running = asyncio.create_task(self.worker.run_async())
        self.running.add_done_callback(lambda _: self.done.set())

    def handle(self, job: ActiveJob) -> None:
        if next(self.runs) == self.jobs:
            self.done.set()

    async def stop(self) -> None:
        self.worker.stop()
        await self.running
        if (runs := next(self.runs) - 1) != self.jobs:
            sys.exit(f"the handler ran {runs} times for {self.jobs} jobs")


async def obey(client: AsyncClient, order: str, count: int) -> Crew | None:
    def enqueue_batch(first: int) -> Awaitable[object]:
        return client.jobs.enqueue_batch(new_job(TASK, payload(n)) for n in range(count)[first : first + BATCH_SIZE])

    crew = None
    match order:
        case "enqueue":
            await produce(64, range(count), lambda n: client.jobs.enqueue(TASK, payload(n)))
        case "batch":
            await produce(2, range(0, count, BATCH_SIZE), enqueue_batch)
        case "work":
            crew = Crew(count)
        case "flow":
            crew = Crew(count * FLOW_STEPS)
            await produce(64, range(count), lambda n: client.workflows.create(new_flow(n)))
        case _:
            sys.exit(f"unknown order {order!r}")
    if crew:
        await asyncio.to_thread(crew.done.wait)
    return crew


async def main() -> None:
    crews = []
    async with AsyncClient() as client:
        print("ready", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            order, count = line.split()
            crews.append(await obey(client, order, int(count)))
            print("done", flush=True)
    for crew in filter(None, crews):
        await crew.stop()


asyncio.run(main())
