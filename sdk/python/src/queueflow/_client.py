from collections.abc import Callable, Sequence
from typing import Any

from typing_extensions import Self, Unpack

from ._api import Api
from ._cron import Schedules
from ._dead_letters import DeadLetters
from ._io import IO, AsyncIO, BlockingIO, Resource, call
from ._jobs import Jobs
from ._leases import Leases
from ._queues import Queues
from ._settings import ConnectionOptions, Settings
from ._workflows import Workflows
from .types import Health, Readiness, Stats, TaskList, WhoAmI


class _Client(Resource[IO]):
    def __init__(self, new_io: Callable[[dict[str, Any]], IO], options: ConnectionOptions) -> None:
        settings = Settings(options)
        io = new_io(settings.http_options)
        super().__init__(Api(io, settings, settings.token))
        self._public: Api[IO] = Api(io, settings, token=b"", prefix="")
        self.jobs: Jobs[IO] = Jobs(self._api)
        self.workflows: Workflows[IO] = Workflows(self._api)
        self.cron: Schedules[IO] = Schedules(self._api)
        self.dead_letters: DeadLetters[IO] = DeadLetters(self._api)
        self.queues: Queues[IO] = Queues(self._api)
        self.leases: Leases[IO] = Leases(Api(io, settings, settings.worker_token))

    @call
    async def stats(self) -> Stats:
        return await self._api.call(Stats, "GET /stats")

    @call
    async def tasks(self) -> Sequence[str]:
        """Lists the tasks that the server itself runs."""
        return (await self._api.call(TaskList, "GET /tasks"))["tasks"]

    @call
    async def whoami(self) -> WhoAmI:
        return await self._api.call(WhoAmI, "GET /whoami")

    @call
    async def health(self) -> Health:
        return await self._public.call(Health, "GET /health", resend=False)

    @call
    async def ready(self) -> Readiness:
        return await self._public.call(Readiness, "GET /ready", resend=False)


class Client(_Client[BlockingIO]):
    """Talks to a QueueFlow server from an ordinary program. Threads may share one."""

    def __init__(self, **options: Unpack[ConnectionOptions]) -> None:
        super().__init__(BlockingIO, options)

    def close(self) -> None:
        self._api.io.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Client[AsyncIO]):
    """Is Client for asyncio: the same methods, to await or to iterate with async for. It belongs to one event loop."""

    def __init__(self, **options: Unpack[ConnectionOptions]) -> None:
        super().__init__(AsyncIO, options)

    async def aclose(self) -> None:
        await self._api.io.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
