"""Calling handlers: plain ones on threads and async ones as tasks, under one limit and in one order."""

import asyncio
import contextvars
import inspect
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import outcome
from .held import HeldJob, Report
from .job import ActiveJob

Handler = Callable[[ActiveJob], Any]


class Runners:
    """A handler that ends passes its slot straight to the next job, so a burst runs with no change of thread."""

    def __init__(
        self,
        handlers: Mapping[str, Handler],
        concurrency: int,
        loop: asyncio.AbstractEventLoop,
        on_finish: Callable[[], None],
    ) -> None:
        self._handlers = handlers
        self._async_tasks = {task for task, handler in handlers.items() if inspect.iscoroutinefunction(handler)}
        self._concurrency = concurrency
        self._loop = loop
        self._on_finish = on_finish
        self._for_threads: queue.SimpleQueue[HeldJob | None] = queue.SimpleQueue()
        self._context = contextvars.copy_context()

        self._lock = threading.Lock()  # guards the rest
        self._waiting: deque[HeldJob] = deque()
        self._finished: list[tuple[HeldJob, Report]] = []
        self._running = self._threads = 0

    @property
    def idle(self) -> bool:
        return self._running == 0

    def submit(self, jobs: Iterable[HeldJob]) -> None:
        with self._lock:
            self._waiting.extend(jobs)
            while self._waiting and self._running < self._concurrency:
                self._running += 1
                self._start(self._waiting.popleft())

    def take_waiting(self) -> Iterable[HeldJob]:
        with self._lock:
            waiting, self._waiting = self._waiting, deque()
        return waiting

    def take_finished(self) -> list[tuple[HeldJob, Report]]:
        with self._lock:
            finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        for _ in range(self._threads):
            self._for_threads.put(None)

    def _start(self, job: HeldJob) -> None:
        if job.task_name in self._async_tasks:
            self._loop.call_soon_threadsafe(self._start_task, job)
            return
        self._for_threads.put(job)
        if self._threads < self._running:
            self._threads += 1
            # A daemon, so that a handler that never returns cannot keep the program from exiting.
            threading.Thread(target=self._serve, name=f"queueflow-handler-{self._threads}", daemon=True).start()

    def _finish(self, job: HeldJob, report: Report) -> HeldJob | None:
        """Returns the next job if it is of the same kind, for the caller to run."""
        with self._lock:
            self._finished.append((job, report))
            following = self._waiting.popleft() if self._waiting else None
            if following is None:
                self._running -= 1
            elif (following.task_name in self._async_tasks) != (job.task_name in self._async_tasks):
                self._start(following)
                following = None
            newsworthy = len(self._finished) == 1 or self.idle
        if newsworthy:
            self._on_finish()
        return following

    def _serve(self) -> None:
        while job := self._for_threads.get():
            while job:
                job = self._finish(job, self._context.copy().run(self._call, job))

    def _call(self, job: HeldJob) -> Report:
        try:
            job.active.check()
            return outcome.returned(job, self._handlers[job.task_name](job.active))
        except BaseException as error:
            return outcome.raised(job, error)

    def _start_task(self, job: HeldJob) -> None:
        self._context.run(self._loop.create_task, self._await(job))

    async def _await(self, job: HeldJob) -> None:
        job.task = asyncio.current_task()
        try:
            job.active.check()
            report = outcome.returned(job, await self._handlers[job.task_name](job.active))
        except GeneratorExit:
            raise  # the loop is gone
        except BaseException as error:
            report = outcome.raised(job, error)
        job.task = None
        if following := self._finish(job, report):
            self._start_task(following)
