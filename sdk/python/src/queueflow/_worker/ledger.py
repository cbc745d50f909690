"""The jobs that a worker holds, and the reports that it owes on them."""

from collections import deque
from collections.abc import Iterator

from .._json import fitting
from ..types import ReportResult
from . import outcome
from .held import HeldJob, Report
from .outcome import log

Entry = tuple[HeldJob, Report]


class Ledger:
    """A job is held, and gets heartbeats, until its outcome is answered or it turns out to be no longer ours."""

    def __init__(self, lease_secs: int) -> None:
        self._lease_secs = lease_secs
        self.held: set[HeldJob] = set()
        self.outbox: deque[Entry] = deque()

    def conclude(self, job: HeldJob, report: Report) -> None:
        """Queues a job's outcome, unless the job is lost or already has one."""
        if job.clock:
            job.clock.cancel()
        if job in self.held and not job.outcome:
            job.outcome = report
            if not job.noting:
                self._post(job, report)

    def _post(self, job: HeldJob, report: Report) -> None:
        if notes := job.take_notes(self._lease_secs):
            self.outbox.append((job, notes))
        self.outbox.append((job, report))

    def take_outcomes(self) -> list[Entry]:
        """Takes what one exchange can carry. A job's last notes stay with its outcome, which must not overtake them."""
        entries = _take_fitting(self.outbox)
        if entries[-1][1].action == "heartbeat":
            if len(entries) > 1:
                self.outbox.appendleft(entries.pop())
            else:
                entries.append(self.outbox.popleft())
        return entries

    def heartbeats(self) -> Iterator[list[Entry]]:
        return _split(deque((job, job.report("heartbeat", extend_secs=self._lease_secs)) for job in self.held))

    def take_notes(self) -> Iterator[list[Entry]]:
        """A job has one report with notes in flight at a time, so that its lines stay in order."""
        entries: deque[Entry] = deque()
        for job in self.held:
            if not job.outcome and not job.noting and (notes := job.take_notes(self._lease_secs)):
                job.noting = True
                entries.append((job, notes))
        return _split(entries)

    def notes_answered(self, job: HeldJob) -> None:
        job.noting = False
        if job.outcome:
            self._post(job, job.outcome)

    def answered(self, job: HeldJob, report: Report, receipt: ReportResult) -> None:
        if report.action == "heartbeat":
            self._heartbeat_answered(job, receipt)
        elif receipt["code"] == 400 and report.action != "fail":
            # Running the job again would only produce the same report.
            job.outcome = outcome.failed_for_good(
                job, f"the server refused to {report.action} the job: {receipt['error']}"
            )
            self._post(job, job.outcome)
        else:
            if "error" in receipt:
                log.warning("the outcome of %r was discarded: %s", job.active, receipt["error"])
            self.held.discard(job)

    def _heartbeat_answered(self, job: HeldJob, receipt: ReportResult) -> None:
        if receipt["code"] == 400:
            log.warning("a heartbeat of %r was refused: %s", job.active, receipt["error"])
        elif job.outcome or job not in self.held:
            pass  # the heartbeat crossed the job's own report
        elif receipt.get("status") == "cancelled":
            job.interrupt("cancelled")
            self.held.remove(job)
        elif receipt["code"] in (404, 409):
            log.warning("the lease of %r is lost: %s", job.active, receipt["error"])
            job.interrupt("lost")
            self.held.remove(job)


def _take_fitting(entries: deque[Entry]) -> list[Entry]:
    return [entries.popleft() for _ in range(fitting(len(report.encoded) for _, report in entries))]


def _split(entries: deque[Entry]) -> Iterator[list[Entry]]:
    while entries:
        yield _take_fitting(entries)
