"""Getting an exchange answered, whatever the network does."""

import asyncio
import secrets
from typing import Any

from .._api import LONG_POLL_SECS, Api, pause_secs
from .._errors import ForbiddenError, InvalidError, QueueFlowError, UnauthorizedError, UnavailableError
from .._io import AsyncIO
from .._json import enclose
from ..types import ExchangeReply
from .options import WorkerOptions
from .outcome import log

# The ends of an exchange that resending cannot change.
REFUSALS = (InvalidError, UnauthorizedError, ForbiddenError)


class Courier:
    def __init__(self, api: Api[AsyncIO], options: WorkerOptions, stopping: "asyncio.Future[None]") -> None:
        self._api, self._options, self._stopping = api, options, stopping
        # How long a poll waits for work, and how much longer any claim may take before we ask what became of it.
        # Twice that is still within the term of a lease whose reply vanished without a trace.
        self._patience = min(max(int(options.heartbeat_secs), 1), LONG_POLL_SECS)
        # Well within the one term of grace that leases get after an outage.
        self._max_pause = min(options.lease_secs / 5, 1)

    async def deliver(self, reports: list[bytes], max_jobs: int = 0) -> ExchangeReply:
        """Sends reports, and claims jobs, until answered. A claim with no reports waits for work."""
        try:
            return await (self._claim(reports, max_jobs) if max_jobs else self._insist(reports))
        except InvalidError as error:
            if not reports:
                raise
            if len(reports) == 1:
                return {"reports": [{"job_id": "", "code": 400, "error": str(error)}], "jobs": []}
        # The request was refused whole, by a proxy's size limit perhaps. Halving finds the report at fault.
        half = len(reports) // 2
        first, second = await self.deliver(reports[:half]), await self.deliver(reports[half:])
        return {"reports": first["reports"] + second["reports"], "jobs": []}

    async def _claim(self, reports: list[bytes], max_jobs: int) -> ExchangeReply:
        claim = {"max_jobs": max_jobs, "lease_secs": self._options.lease_secs, "claim_id": secrets.token_urlsafe(16)}
        wait_secs = 0 if reports else self._patience
        sending = asyncio.create_task(self._send(reports, claim, wait_secs))
        ends: list[asyncio.Future[Any]] = [sending, self._stopping] if wait_secs else [sending]
        try:
            await asyncio.wait(ends, timeout=wait_secs + self._patience, return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
        if sending.done():
            if not isinstance(answer := sending.result(), QueueFlowError):
                return answer
            log.warning("a claim on queue %r failed: %s", self._options.queue, answer)
            # Without a pause, a server that fails claims but answers resends would be hammered.
            await asyncio.wait([self._stopping], timeout=pause_secs(0, answer, self._max_pause))
        # This closes the claim, and fetches whatever it took.
        return await self._insist(reports, **claim, resend=True)

    async def _insist(self, reports: list[bytes], **fields: object) -> ExchangeReply:
        failures = 0
        while isinstance(answer := await self._send(reports, fields), QueueFlowError):
            if failures % 60 == 0:
                log.warning("no answer for queue %r, still trying: %s", self._options.queue, answer)
            await asyncio.sleep(pause_secs(failures, answer, self._max_pause))
            failures += 1
        return answer

    async def _send(
        self, reports: list[bytes], fields: dict[str, Any], wait_secs: int = 0
    ) -> ExchangeReply | QueueFlowError:
        """Raises a refusal, and returns any other error."""
        body = enclose("reports", reports, **fields, wait_secs=wait_secs)
        route, queue = "POST /queues/{queue}/exchange", self._options.queue
        try:
            reply = await self._api.call(ExchangeReply, route, queue, body=body, wait_secs=wait_secs, once=True)
        except REFUSALS:
            raise
        except QueueFlowError as error:
            return error
        if len(reply["reports"]) != len(reports):
            return UnavailableError(f"{len(reply['reports'])} answers to {len(reports)} reports")
        return reply
