"""What is particular to Python. The conformance suite has the behaviour that all workers share."""

import asyncio
import contextvars
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import pytest

from queueflow import AsyncClient, InvalidError, Permanent, RetryAfter, Snooze, Worker, new_job

from conftest import PATIENCE_SECS, ended, eventually

SHORT_TERM = 4


def test_heartbeats_go_on_while_handlers_hog_a_core_and_block_their_loop(client, working, queue, gate):
    def spin(job):
        while not gate.is_set():
            pass

    async def block(job):
        gate.wait()

    ids = client.jobs.enqueue_batch(new_job(task, queue=queue, max_retries=0) for task in ("spin", "block"))
    working(spin, block, concurrency=2, lease_secs=SHORT_TERM)
    eventually(lambda: client.jobs.count(status="running") == len(ids))

    canary = client.jobs.enqueue("canary", queue=f"{queue}-canary", max_retries=0)
    client.leases.acquire(f"{queue}-canary", lease_secs=SHORT_TERM, wait_secs=20)
    assert ended(client, canary)["status"] == "failed"
    gate.set()
    assert [ended(client, job_id)["status"] for job_id in ids] == ["completed"] * len(ids)


def test_plain_and_async_handlers_share_the_limit_and_the_order(client, working, queue):
    steps = []

    def plain(job):
        steps.append(job.id)
        time.sleep(0.001)
        steps.append(job.id)

    async def awaiting(job):
        steps.append(job.id)
        await asyncio.sleep(0.001)
        steps.append(job.id)

    ids = client.jobs.enqueue_batch(
        new_job(task, queue=queue) for task in ["plain", "plain", "awaiting", "awaiting"] * 5
    )
    working(plain, awaiting, prefetch=50)
    ended(client, ids[-1])
    assert steps[::2] == steps[1::2] == ids


def test_no_job_sees_the_context_variables_of_another(client, working, queue):
    tenant = contextvars.ContextVar("tenant", default="nobody")

    def plain(job):
        before = tenant.get()
        tenant.set(job.id)
        return before

    async def awaiting(job):
        return plain(job)

    ids = client.jobs.enqueue_batch(new_job(task, queue=queue) for task in ["plain", "plain", "awaiting", "awaiting"])
    working(plain, awaiting, prefetch=4)
    assert [ended(client, job_id)["result"] for job_id in ids] == [{"value": "nobody"}] * len(ids)


class CardStolen(Permanent):
    pass


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("kind", ["plain", "awaiting"])
def test_odd_endings(client, working, queue, kind):
    circular = {}
    circular["self"] = circular
    endings = [
        (CardStolen("4242"), "CardStolen: 4242", 1),
        (Permanent("no luck"), "Permanent: no luck", 1),
        (KeyError("name"), "KeyError: 'name'", 2),
        (Unprintable(), "Unprintable", 2),
        (ValueError("bad \udcff byte"), "bad ? byte", 2),
        (asyncio.CancelledError(), "CancelledError", 2),
        (SystemExit(3), "SystemExit: 3", 2),
        (RetryAfter(Decimal("0.01"), "throttled"), "RetryAfter: throttled", 2),
        (Snooze(float("inf")), "cannot release", 1),
        ({1, 2}, "a set is not JSON", 1),
        (float("nan"), "cannot be encoded", 1),
        (circular, "cannot be encoded", 1),
    ]

    def plain(job):
        ending = endings[job.payload["n"]][0]
        if isinstance(ending, BaseException):
            raise ending
        return ending

    async def awaiting(job):
        return plain(job)

    working(plain, awaiting)
    for n, (_, message, deliveries) in enumerate(endings):
        job = ended(client, client.jobs.enqueue(kind, {"n": n}, queue=queue, max_retries=1, retry_delay_secs=0))
        assert (job["status"], job["delivery_count"]) == ("failed", deliveries)
        assert message in job["error_message"]


def test_notes_and_follow_ups_are_taken_as_they_were(client, working, queue):
    def work(job):
        state = {"n": 1}
        job.progress(state)
        job.follow_up("next", state, queue=f"{queue}-next")
        state["n"] = object()
        with pytest.raises(InvalidError, match="16 KiB"):
            job.progress("x" * 20_000)
        for _ in range(1000):
            job.log('"' * 5000)
        return {"pad": "x" * (1000 << 10)}

    working(work)
    job_id = client.jobs.enqueue("work", queue=queue, max_retries=0)
    assert ended(client, job_id)["status"] == "completed"
    history = client.jobs.history(job_id)
    assert (history["progress"], len(history["attempts"][0]["logs"])) == ({"n": 1}, 1000)
    assert [job["payload"] for job in client.jobs.list(task_name="next")] == [{"n": 1}]


@pytest.mark.parametrize(("drain_secs", "status"), [(PATIENCE_SECS, "completed"), (0, "pending")])
def test_run_async_uses_the_callers_loop_and_drains_when_cancelled(queue, drain_secs, status):
    async def main():
        started, finish = asyncio.Event(), asyncio.Event()
        worker = Worker(queue, drain_secs=drain_secs)

        @worker.task
        async def work(job):
            started.set()
            await finish.wait()

        async with AsyncClient() as client:
            job_id = await client.jobs.enqueue("work", queue=queue)
            running = asyncio.create_task(worker.run_async())
            await started.wait()
            running.cancel()
            if drain_secs:
                asyncio.get_running_loop().call_later(0.1, finish.set)
            with pytest.raises(asyncio.CancelledError):
                await running
            return (await client.jobs.get(job_id))["status"]

    threads = set(threading.enumerate())
    assert asyncio.run(asyncio.wait_for(main(), PATIENCE_SECS)) == status
    eventually(lambda: set(threading.enumerate()) <= threads)


def test_second_signal_ends_the_program(client, queue):
    program = f"""
import queueflow
worker = queueflow.Worker({queue!r}, prefetch=1, drain_secs=3600)
worker.task("work")(lambda job: (print(flush=True), job.sleep(3600)))
worker.run()
"""
    client.jobs.enqueue_batch([new_job("work", queue=queue)] * 2)
    source = Path(__file__).parent.parent / "src"
    with subprocess.Popen([sys.executable, "-c", program], cwd=source, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            eventually(lambda: client.jobs.count(status="pending") == 1)
        finally:
            process.terminate()
        assert process.wait(PATIENCE_SECS) == -signal.SIGTERM


def test_worker_that_cannot_work_says_why(queue):
    def run(queue, **options):
        worker = Worker(queue, **options)
        worker.task(print)
        worker.run()

    for name, options, complaint in [
        (" ", {}, "no name"),
        ("two words", {}, "spaces"),
        (queue, {"concurrency": 0}, "at least 1"),
        (queue, {"lease_secs": 1.5}, "whole numbers"),
        (queue, {"prefetch": -1}, "negative"),
        (queue, {"worker_token": " "}, "QUEUEFLOW_WORKER_TOKEN"),
    ]:
        with pytest.raises(InvalidError, match=complaint):
            run(name, **options)
    with pytest.raises(TypeError, match="'concurency'"):
        run(queue, concurency=2)

    worker = Worker(queue)
    with pytest.raises(InvalidError, match="no handlers"):
        worker.run()
    worker.task(print)
    with pytest.raises(InvalidError, match="already has a handler"):
        worker.task("print")(print)
    worker.stop()
    worker.run()
    with pytest.raises(InvalidError, match="already been run"):
        worker.run()
