import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, overload

from typing_extensions import Unpack

from .._api import Api
from .._errors import InvalidError
from .._io import AsyncIO
from .._settings import ConnectionOptions, Settings
from .coordinator import Coordinator
from .options import WorkerOptions
from .runners import Handler
from .shutdown import wind_down

H = TypeVar("H", bound=Handler)


class Worker:
    """Runs the jobs of one queue, for all tenants. A worker runs once.

    Args:
        concurrency: How many handlers run at once, plain and async together.
        prefetch: How many more jobs are claimed ahead of a free handler. It speeds up short jobs, but they wait
            behind slow ones while other workers may be idle.
        lease_secs: How long the server waits for a heartbeat before it gives a job to another worker.
        drain_secs: How long running handlers get to finish once the worker is told to stop.
        unknown_task_delay_secs: Hands a job with no handler back for this long, so that in a rolling deploy it finds
            a newer worker. By default such a job is dead-lettered.
    """

    def __init__(
        self,
        queue: str,
        *,
        concurrency: int = 1,
        prefetch: int = 0,
        lease_secs: int = 30,
        drain_secs: float = 30,
        unknown_task_delay_secs: float | None = None,
        **connection: Unpack[ConnectionOptions],
    ) -> None:
        self._options = WorkerOptions(queue, concurrency, prefetch, lease_secs, drain_secs, unknown_task_delay_secs)
        self._settings = Settings(connection)
        self._handlers: dict[str, Handler] = {}
        self._coordinator: Coordinator | None = None
        self._told_to_stop = False

    @overload
    def task(self, task: str, /) -> Callable[[H], H]: ...
    @overload
    def task(self, handler: H, /) -> H: ...
    def task(self, task: str | Handler, /) -> Callable[[H], H] | Handler:
        """Decorates the handler of a task, which is named here or else after the function."""
        if not isinstance(task, str):
            return self.task(task.__name__)(task)

        def register(handler: H) -> H:
            if task in self._handlers:
                raise InvalidError(f"task {task!r} already has a handler")
            self._handlers[task] = handler
            return handler

        return register

    def run(self) -> None:
        """Works until stop is called or, on the main thread, until SIGTERM or SIGINT, and then drains.

        Raises an error if the server refuses the token or the queue's name, or if jobs had to be left unreported.
        """
        with _stopping_on_signals(self.stop), _background_loop() as handler_loop:
            self._work(handler_loop)

    async def run_async(self) -> None:
        """Is run for an asyncio program: async handlers run on this loop, and cancelling it drains as stop does."""
        executor = ThreadPoolExecutor(1, "queueflow-worker")
        working = asyncio.wrap_future(executor.submit(self._work, asyncio.get_running_loop()))
        executor.shutdown(wait=False)
        try:
            await asyncio.shield(working)
        except asyncio.CancelledError:
            self.stop()
            await working
            raise

    def stop(self) -> None:
        """Begins the drain and returns at once. Any thread may call it."""
        self._told_to_stop = True
        if coordinator := self._coordinator:
            coordinator.from_thread(coordinator.stop)

    def _work(self, handler_loop: asyncio.AbstractEventLoop) -> None:
        if self._coordinator:
            raise InvalidError("the worker has already been run")
        if not self._handlers:
            raise InvalidError("the worker has no handlers")
        if not self._settings.worker_token:
            raise InvalidError("no worker token: set QUEUEFLOW_WORKER_TOKEN or worker_token")
        asyncio.run(self._coordinate(handler_loop))

    async def _coordinate(self, handler_loop: asyncio.AbstractEventLoop) -> None:
        io = AsyncIO(self._settings.http_options)
        api = Api(io, self._settings, self._settings.worker_token)
        coordinator = self._coordinator = Coordinator(api, self._options, dict(self._handlers), handler_loop)
        async with io.http:
            try:
                if not self._told_to_stop:
                    coordinator.start()
                    await asyncio.shield(coordinator.stopping)
                    await wind_down(coordinator, self._options.drain_secs)
            finally:
                await coordinator.close()


@contextlib.contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Handles only the first signal, so that a second ends the program as it otherwise would."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def on_signal(*_: object) -> None:
        restore()
        stop()

    for number in previous:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        restore()


@contextlib.contextmanager
def _background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """Runs an event loop on a daemon thread, which a handler that never returns cannot keep the program waiting for."""
    started: Future[asyncio.AbstractEventLoop] = Future()
    ended: Future[None] = Future()

    async def serve() -> None:
        started.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(ended)

    thread = threading.Thread(target=asyncio.run, args=[serve()], name="queueflow-handlers", daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        ended.set_result(None)
