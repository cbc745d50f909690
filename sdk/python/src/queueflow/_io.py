"""One client for both kinds of program.

Every method is written once, as a coroutine, and waits only through an IO. AsyncIO really suspends. BlockingIO
blocks instead, so a coroutine that uses it runs to its end in a single step and needs no event loop.
"""

from __future__ import annotations

import asyncio
import functools
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Generator
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import httpx

if TYPE_CHECKING:
    from ._api import Api

P = ParamSpec("P")
T = TypeVar("T")


class AsyncIO:
    def __init__(self, options: dict[str, Any]) -> None:
        self.http = httpx.AsyncClient(**options)

    async def send(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        return await self.http.send(request, stream=stream)

    def read(self, response: httpx.Response) -> AsyncIterator[bytes]:
        return response.aiter_bytes()

    async def close(self, response: httpx.Response) -> None:
        await response.aclose()

    async def sleep(self, secs: float) -> None:
        await asyncio.sleep(secs)


class BlockingIO:
    def __init__(self, options: dict[str, Any]) -> None:
        self.http = httpx.Client(**options)

    async def send(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        return self.http.send(request, stream=stream)

    async def read(self, response: httpx.Response) -> AsyncIterator[bytes]:
        for chunk in response.iter_bytes():
            yield chunk

    async def close(self, response: httpx.Response) -> None:
        response.close()

    async def sleep(self, secs: float) -> None:
        time.sleep(secs)


IO = TypeVar("IO", bound=AsyncIO | BlockingIO)


class Resource(Generic[IO]):
    """A group of the API's routes."""

    def __init__(self, api: Api[IO]) -> None:
        self._api: Api[IO] = api


def _run(steps: Awaitable[T]) -> T:
    try:
        next(steps.__await__())
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking call was suspended")


def _iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    try:
        while True:
            yield _run(anext(items))
    except StopAsyncIteration:
        pass
    finally:
        _run(items.aclose())


class _Method:
    def __init__(self, method: Callable[..., Any], block: Callable[[Any], Any]) -> None:
        self._method = method
        self._blocking = functools.wraps(method)(lambda *args, **kwargs: block(method(*args, **kwargs)))

    def _bind(self, resource: Resource[Any] | None) -> Any:
        if resource is None:
            return self._method
        return MethodType(self._blocking if isinstance(resource._api.io, BlockingIO) else self._method, resource)


class call(_Method, Generic[P, T]):
    """Makes a coroutine method an ordinary one on a blocking client."""

    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        super().__init__(method, _run)

    @overload
    def __get__(self, resource: Resource[BlockingIO], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, resource: Resource[AsyncIO], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, resource: Resource[Any], owner: type) -> Any:
        return self._bind(resource)


class iteration(_Method, Generic[P, T]):
    """Makes a method that gives an async generator give an ordinary one on a blocking client."""

    def __init__(self, method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        super().__init__(method, _iterate)

    @overload
    def __get__(self, resource: Resource[BlockingIO], owner: type) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, resource: Resource[AsyncIO], owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    def __get__(self, resource: Resource[Any], owner: type) -> Any:
        return self._bind(resource)
