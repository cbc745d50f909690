"""Deciding what to claim and report, and when."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Literal

from .._api import Api
from .._io import AsyncIO
from .._json import MAX_ITEMS
from ..types import Lease
from . import outcome
from .courier import Courier
from .held import HeldJob
from .ledger import Entry, Ledger
from .options import WorkerOptions
from .runners import Handler, Runners

# One exchange is committed while the next is filled.
REPORTS_IN_FLIGHT = 2
# An exchange costs about the same whatever it carries, so an outcome waits this long for those of running handlers.
GATHER_SECS = 0.002
# How long progress and logs wait for more to join them.
NOTES_SECS = 0.1
# A handler is interrupted this long before the server ends its lease, so that its last logs can still be reported.
TIMEOUT_MARGIN_SECS = 0.1

# The purpose of an exchange. Lanes never wait for each other.
Lane = Literal["outcomes", "poll", "heartbeats", "notes"]


class Coordinator:
    """Has an event loop to itself, on which no handler runs, so that none can hold up a heartbeat."""

    def __init__(
        self,
        api: Api[AsyncIO],
        options: WorkerOptions,
        handlers: Mapping[str, Handler],
        handler_loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._options, self._handlers = options, handlers
        self._loop = asyncio.get_running_loop()
        self.stopping: asyncio.Future[None] = self._loop.create_future()
        self.changed = asyncio.Event()
        self.error: BaseException | None = None
        self.ledger = Ledger(options.lease_secs)
        self.runners = Runners(handlers, options.concurrency, handler_loop, lambda: self.from_thread(self._gather))
        self.active = 0  # jobs with the runners
        self.in_flight: Counter[Lane] = Counter()

        self._courier = Courier(api, options, self.stopping)
        self._tasks: set[asyncio.Task[None]] = set()
        self._prefetch = options.prefetch  # or none, while jobs have enforced timeouts
        self._claiming = 0  # room promised to claims in flight
        self._notes_due = False

    def start(self) -> None:
        self._spawn(self._keep_leases())
        self.dispatch()

    def stop(self) -> None:
        """Ends the claiming, and hands back the jobs that have not started."""
        if not self.stopping.done():
            self.stopping.set_result(None)
            for job in self.runners.take_waiting():
                self.active -= 1
                self.ledger.conclude(job, outcome.abandoned(job))
            self.dispatch()

    async def close(self) -> None:
        self.runners.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def from_thread(self, callback: Callable[..., object], *args: object) -> None:
        with contextlib.suppress(RuntimeError):  # the worker has ended, and left a handler running
            self._loop.call_soon_threadsafe(callback, *args)

    def dispatch(self) -> None:
        """Collects the outcomes so far, and starts whatever exchanges are due."""
        for job, report in self.runners.take_finished():
            self.active -= 1
            self.ledger.conclude(job, report)
        while self._may_report():
            entries = self.ledger.take_outcomes()
            self._launch("outcomes", entries, self._room())
        # If there is going to be a report, the claiming is left to it.
        if not self.ledger.outbox and not self.in_flight["poll"] and (room := self._room()):
            self._launch("poll", [], room)
        self.changed.set()

    def _gather(self) -> None:
        if self.runners.idle:
            self.dispatch()
        else:
            self._loop.call_later(GATHER_SECS, self.dispatch)

    def _may_report(self) -> bool:
        """Outcomes go at once if none are in flight. Otherwise they wait, unless they fill an exchange of their own."""
        flying = self.in_flight["outcomes"]
        enough = min((self._options.concurrency + self._options.prefetch) // 2, MAX_ITEMS) if flying else 0
        return flying < REPORTS_IN_FLIGHT and len(self.ledger.outbox) >= max(enough, 1)

    def _room(self) -> int:
        """Is how many jobs the next exchange may claim. A job gives up its place once its outcome is on its way."""
        taken = self.active + len(self.ledger.outbox) + self._claiming
        return 0 if self.stopping.done() else max(0, min(self._options.concurrency + self._prefetch - taken, MAX_ITEMS))

    def _launch(self, lane: Lane, entries: list[Entry], max_jobs: int = 0) -> "asyncio.Task[None]":
        self._claiming += max_jobs
        self.in_flight[lane] += 1
        return self._spawn(self._exchange(lane, entries, max_jobs))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: "asyncio.Task[None]") -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            self.error = self.error or error
            self.stop()
            self.changed.set()

    async def _exchange(self, lane: Lane, entries: list[Entry], max_jobs: int) -> None:
        try:
            reply = await self._courier.deliver([report.encoded for _, report in entries], max_jobs)
        finally:
            self._claiming -= max_jobs
            self.in_flight[lane] -= 1
        self._admit(reply["jobs"])
        for (job, report), receipt in zip(entries, reply["reports"], strict=True):
            self.ledger.answered(job, report, receipt)
            if lane == "notes":
                self.ledger.notes_answered(job)
        if lane == "notes":
            self._note_written()  # perhaps, while these were in flight
        self._gather()

    def _admit(self, leases: list[Lease]) -> None:
        runnable = []
        for lease in leases:
            job = HeldJob(lease, self._note_written)
            self.ledger.held.add(job)
            if timed := lease["job"]["metadata"].get("queueflow", {}).get("enforce_timeout"):
                # Its time runs from the claim, so it starts now or goes back. Claiming ahead would only fetch it again.
                self._prefetch = 0
                secs = lease["job"]["config"]["timeout_secs"] - TIMEOUT_MARGIN_SECS
                job.clock = self._loop.call_later(secs, job.interrupt, "timeout")

            if self.stopping.done() or (timed and self.active >= self._options.concurrency):
                self.ledger.conclude(job, outcome.abandoned(job))
            elif job.task_name not in self._handlers:
                self.ledger.conclude(job, outcome.unhandled(job, self._options.unknown_task_delay_secs))
            else:
                self.active += 1
                runnable.append(job)
        self.runners.submit(runnable)

    async def _keep_leases(self) -> None:
        while True:
            await asyncio.sleep(self._options.heartbeat_secs)
            for entries in self.ledger.heartbeats():
                # After a term, newer heartbeats have taken over.
                self._loop.call_later(self._options.lease_secs, self._launch("heartbeats", entries).cancel)
            if not any(job.clock for job in self.ledger.held):
                self._prefetch = self._options.prefetch

    def _note_written(self) -> None:
        if not self._notes_due:
            self._notes_due = True
            self.from_thread(self._loop.call_later, NOTES_SECS, self._send_notes)

    def _send_notes(self) -> None:
        self._notes_due = False
        for entries in self.ledger.take_notes():
            self._launch("notes", entries)
