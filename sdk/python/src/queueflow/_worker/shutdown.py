"""The steps from being told to stop to having stopped. Each ends as soon as it has nothing to wait for."""

import asyncio
import contextlib
from collections.abc import Callable

from .._errors import ForbiddenError, UnauthorizedError, UnavailableError
from . import outcome
from .coordinator import Coordinator

# How long each step after the drain may last.
GRACE_SECS = 3


async def wind_down(coordinator: Coordinator, drain_secs: float) -> None:
    ledger, in_flight = coordinator.ledger, coordinator.in_flight

    async def wait(secs: float, until: Callable[[], object]) -> None:
        async def changes() -> None:
            while not until():
                coordinator.changed.clear()
                await coordinator.changed.wait()

        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(changes(), secs)

    # After a refusal there is no drain, since leases can be neither kept nor reported on.
    await wait(drain_secs, until=lambda: coordinator.error or not (coordinator.active or ledger.held))

    for job in ledger.held:
        job.interrupt("stopped")
    await wait(GRACE_SECS, until=lambda: not coordinator.active)

    for job in ledger.held:
        ledger.conclude(job, outcome.abandoned(job))
    coordinator.dispatch()
    await wait(
        GRACE_SECS, until=lambda: coordinator.error or not (ledger.held or in_flight["outcomes"] or in_flight["poll"])
    )

    if isinstance(error := coordinator.error, UnauthorizedError | ForbiddenError):
        error.args = (f"{error}; check the worker token",)
    if error:
        raise error
    if ledger.held:
        raise UnavailableError(f"{len(ledger.held)} jobs were left unreported until their leases expire")
