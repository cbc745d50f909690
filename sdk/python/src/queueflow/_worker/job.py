"""A job as its handler sees it."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from typing_extensions import Unpack

from .._errors import InvalidError
from .._json import decode, encode
from .._options import JobOptions, Payload, new_job
from ..types import CreateJob, Job

MAX_PROGRESS_BYTES = 16 << 10
MAX_LOG_LINES = 1000
MAX_LOG_LINE_BYTES = 1 << 10

Interruption = Literal["cancelled", "lost", "stopped", "timeout"]

# Guards the notes and interruptions of all jobs. Few have either, so one each would be a waste.
_changes = threading.Condition()


class Interrupted(BaseException):
    """Ends a plain handler whose job was interrupted. Like asyncio's CancelledError, it passes except Exception."""


class ActiveJob:
    """What a handler is given. None of its methods waits for the server, and any thread may call them."""

    __slots__ = ("_follow_ups", "_notes", "_on_note", "data", "interruption")

    def __init__(self, data: Job, on_note: Callable[[], None] = lambda: None) -> None:
        self.data = data
        """The whole job, as it was leased."""

        self.interruption: Interruption | None = None
        """Why the handler should stop, once it should."""

        self._on_note = on_note
        self._notes: dict[str, Any] = {}
        self._follow_ups: list[CreateJob] = []

    @property
    def id(self) -> str:
        return self.data["id"]

    @property
    def payload(self) -> dict[str, Any]:
        return self.data["payload"]

    @property
    def attempt(self) -> int:
        """Counts from 1."""
        return self.data["delivery_count"]

    @property
    def context(self) -> dict[str, Any]:
        """The workflow's context, which has the result of each upstream step under its name."""
        context: dict[str, Any] = self.payload.get("_context", {})
        return context

    def check(self) -> None:
        """Raises Interrupted if the handler should stop."""
        if self.interruption:
            raise Interrupted(self.interruption)

    def sleep(self, secs: float) -> None:
        """Is time.sleep for a plain handler, but raises Interrupted as soon as the handler should stop."""
        with _changes:
            _changes.wait_for(lambda: self.interruption, secs)
        self.check()

    def progress(self, value: object) -> None:
        """Records how far the job has come, as any JSON. A later value replaces one that is not yet sent."""
        encoded = encode(value)
        if len(encoded) > MAX_PROGRESS_BYTES:
            raise InvalidError(f"the progress is {len(encoded)} bytes, over the limit of 16 KiB")
        with _changes:
            self._notes["progress"] = decode(encoded)
        self._on_note()

    def log(self, line: object) -> None:
        """Adds a line to the attempt's log."""
        text = cut(str(line), MAX_LOG_LINE_BYTES)
        with _changes:
            self._notes.setdefault("logs", deque(maxlen=MAX_LOG_LINES)).append(text)
        self._on_note()

    def follow_up(self, task: str, payload: Payload | None = None, **options: Unpack[JobOptions]) -> None:
        """Has a job created in the commit that completes this one, and not at all if the attempt ends otherwise."""
        self._follow_ups.append(decode(encode(new_job(task, payload, **options))))

    def __repr__(self) -> str:
        return f"<ActiveJob {self.id} of task {self.data['task_name']!r}>"

    def _interrupt(self, why: Interruption) -> None:
        with _changes:
            self.interruption = why
            _changes.notify_all()

    def _take_notes(self) -> dict[str, Any]:
        with _changes:
            notes, self._notes = self._notes, {}
        return {**notes, "logs": list(notes.get("logs", ()))}


def cut(text: str, limit: int) -> str:
    """Returns text as at most limit bytes of valid UTF-8."""
    encoded = text[: limit + 1].encode(errors="replace")
    if len(encoded) > limit:
        return encoded[: limit - len("…".encode())].decode(errors="ignore") + "…"
    return encoded.decode()
