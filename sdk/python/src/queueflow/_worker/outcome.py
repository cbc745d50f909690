"""How the end of a handler becomes a report."""

import logging
import traceback

from .._errors import InvalidError
from .._json import MAX_ITEMS_BYTES
from .held import HeldJob, Report
from .job import cut

MAX_ERROR_BYTES = 8 << 10
MAX_DELAY_SECS = 30 * 24 * 3600

log = logging.getLogger("queueflow")


class Permanent(Exception):
    """Raise it, or a subclass, for a failure that is not worth a retry. The job is dead-lettered at once."""


class RetryAfter(Exception):
    """Raise it to fail the attempt and have the retry come after secs, in place of the job's backoff."""

    secs = 0.0

    def __init__(self, secs: float, message: str = "") -> None:
        super().__init__(message)
        self.secs = min(MAX_DELAY_SECS, max(0.0, float(secs)))


class Snooze(Exception):
    """Raise it to have the job run again after secs. It is not a failure, and spends no attempt."""

    secs = 0.0

    def __init__(self, secs: float) -> None:
        super().__init__(secs)
        self.secs = max(0.0, float(secs))


def returned(job: HeldJob, result: object) -> Report:
    fields: dict[str, object] = {}
    if result is not None:
        fields["result"] = result if isinstance(result, dict) else {"value": result}
    if job.active._follow_ups:
        fields["enqueue"] = job.active._follow_ups
    return _unless_invalid(job, "complete", fields)


def raised(job: HeldJob, error: BaseException) -> Report:
    why = job.active.interruption
    if why == "timeout":
        return abandoned(job)
    if isinstance(error, Snooze):
        return _unless_invalid(job, "release", {"delay_secs": error.secs})
    if why and not isinstance(error, Permanent):
        return abandoned(job)  # we interrupted it, so the job is not to blame

    log.warning("%r failed", job.active, exc_info=error)
    if isinstance(error, Permanent):
        return failed_for_good(job, _describe(error))
    if isinstance(error, RetryAfter):
        return job.report("fail", error=_describe(error), retry_after_secs=error.secs)
    return job.report("fail", error=_describe(error))


def abandoned(job: HeldJob) -> Report:
    """Returns the outcome of a job that the worker gives up on. Only its own timeout is held against it."""
    if job.active.interruption == "timeout":
        return job.report("fail", error="the job exceeded its timeout")
    return job.report("release")


def unhandled(job: HeldJob, delay_secs: float | None) -> Report:
    if delay_secs:
        return job.report("release", delay_secs=delay_secs)
    return job.report("fail", error=f"no handler for task {job.task_name!r}", reason="handler_not_found")


def failed_for_good(job: HeldJob, message: str) -> Report:
    return job.report("fail", error=message, retryable=False)


def _unless_invalid(job: HeldJob, action: str, fields: dict[str, object]) -> Report:
    """Fails the job for good if its report cannot be sent, since another run would only make the same one."""
    try:
        report = job.report(action, **fields)
    except InvalidError as error:
        return failed_for_good(job, f"cannot {action} the job: {error}")
    if len(report.encoded) > MAX_ITEMS_BYTES:
        return failed_for_good(job, f"the result and follow-ups are {len(report.encoded)} bytes, too large to send")
    return report


def _describe(error: BaseException) -> str:
    """Leaves the traceback to the log, so that dead letters with one cause have one message."""
    text = "".join(traceback.format_exception_only(error)).removeprefix(f"{__name__}.")
    return cut(text.removesuffix("\n"), MAX_ERROR_BYTES)
