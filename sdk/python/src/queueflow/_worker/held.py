"""A job as the worker sees it, from its claim until the server acknowledges its outcome."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import NamedTuple

from .._json import encode
from ..types import Lease
from .job import ActiveJob, Interruption


class Report(NamedTuple):
    action: str
    encoded: bytes


class HeldJob:
    __slots__ = ("active", "clock", "id", "noting", "outcome", "task", "task_name", "token")

    def __init__(self, lease: Lease, on_note: Callable[[], None]) -> None:
        self.active = ActiveJob(lease["job"], on_note)
        self.id, self.task_name, self.token = lease["job"]["id"], lease["job"]["task_name"], lease["lease_token"]
        self.task: asyncio.Task[None] | None = None  # while an async handler runs
        self.clock: asyncio.TimerHandle | None = None  # if the server enforces the job's timeout
        self.noting = False  # its progress and logs are in flight
        self.outcome: Report | None = None

    def report(self, action: str, **fields: object) -> Report:
        return Report(action, encode({"job_id": self.id, "lease_token": self.token, "action": action, **fields}))

    def take_notes(self, lease_secs: int) -> Report | None:
        """Returns a heartbeat with the unsent progress and logs, if there are any."""
        if not self.active._notes:
            return None
        return self.report("heartbeat", extend_secs=lease_secs, **self.active._take_notes())

    def interrupt(self, why: Interruption) -> None:
        if self.active.interruption:
            return
        self.active._interrupt(why)
        if task := self.task:
            with contextlib.suppress(RuntimeError):  # the program has closed the handler's loop
                task.get_loop().call_soon_threadsafe(task.cancel)
