from collections.abc import Sequence
from types import NoneType
from typing import TypeVar

from typing_extensions import Unpack

from ._io import IO, Resource, call
from ._options import Payload
from .types import ExchangeReply, ExchangeRequest, HeartbeatReply, Lease, LeaseReply, LeaseRequest

T = TypeVar("T")


class Leases(Resource[IO]):
    """The calls that take the worker token. Most programs want a Worker, which makes them on its own."""

    @call
    async def acquire(self, queue: str, **request: Unpack[LeaseRequest]) -> Sequence[Lease]:
        """Claims jobs. If the answer is lost, so are they until their leases expire; exchange can avoid that."""
        wait_secs = request.get("wait_secs", 0)
        return (
            await self._api.call(LeaseReply, "POST /queues/{queue}/lease", queue, body=request, wait_secs=wait_secs)
        )["jobs"]

    @call
    async def heartbeat(self, lease: Lease, extend_secs: int) -> HeartbeatReply:
        return await self._report(HeartbeatReply, "POST /jobs/{id}/heartbeat", lease, extend_secs=extend_secs)

    @call
    async def complete(self, lease: Lease, result: Payload | None = None) -> None:
        await self._report(NoneType, "POST /jobs/{id}/complete", lease, result=result)

    @call
    async def fail(self, lease: Lease, error: str, *, retryable: bool = True) -> None:
        await self._report(NoneType, "POST /jobs/{id}/fail", lease, error=error, retryable=retryable)

    async def _report(self, answer: type[T], route: str, lease: Lease, **fields: object) -> T:
        body = {"lease_token": lease["lease_token"], **fields}
        return await self._api.call(answer, route, lease["job"]["id"], body=body, resend=True)

    @call
    async def exchange(self, queue: str, **request: Unpack[ExchangeRequest]) -> ExchangeReply:
        """Reports on some jobs and claims others, in one commit."""
        return await self._api.call(
            ExchangeReply,
            "POST /queues/{queue}/exchange",
            queue,
            body=request,
            wait_secs=request.get("wait_secs", 0),
            resend=request.get("resend") or not request.get("max_jobs"),
        )
