"""Requests, their answers and their resends."""

import contextlib
import random
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from datetime import date
from types import NoneType
from typing import Any, Generic, TypeVar, cast
from urllib.parse import quote

import httpx

from ._errors import InvalidError, OverloadedError, QueueFlowError, UnavailableError, refusal
from ._io import IO
from ._json import decode, encode
from ._settings import Settings, header_value

T = TypeVar("T")

PREFIX = "/api/v1"
LONG_POLL_SECS = 20
MAX_PAUSE_SECS = 5


class Api(Generic[IO]):
    """Calls routes, which are written as in the OpenAPI document and followed by their path's parameters."""

    def __init__(self, io: IO, settings: Settings, token: bytes, prefix: str = PREFIX) -> None:
        self.io: IO = io
        self.settings = settings
        self._prefix = prefix
        self._headers = {b"Content-Type": b"application/json", b"Accept-Encoding": b"identity"}
        if token:
            self._headers[b"Authorization"] = b"Bearer " + token

    async def call(
        self,
        answer: type[T],
        route: str,
        *names: object,
        query: Mapping[str, object] | None = None,
        body: object = None,
        key: str | None = None,
        wait_secs: int = 0,
        resend: bool | None = None,
        once: bool = False,
    ) -> T:
        """Returns the decoded answer. By default reads, replacements and calls with a key are resent.

        After an overload any call is, unless once leaves all resending to the caller.
        """
        base = self.settings.lease_url if wait_secs else self.settings.url
        request = self._request(base, route, names, query, body, self.settings.timeout_secs + wait_secs)
        if encoded_key := header_value("idempotency key", key):
            request.headers = httpx.Headers([*request.headers.raw, (b"Idempotency-Key", encoded_key)])
        if once:
            return await self._send(request, answer)
        if resend is None:
            resend = request.method in ("GET", "PUT") or bool(encoded_key)
        return await self.retry(lambda: self._send(request, answer), resend)

    async def retry(self, attempt: Callable[[], Awaitable[T]], resend: bool) -> T:
        failures = 0
        while True:
            try:
                return await attempt()
            except UnavailableError as error:
                if not (resend or isinstance(error, OverloadedError)) or failures == self.settings.retries:
                    raise
                await self.io.sleep(pause_secs(failures, error))
                failures += 1

    async def stream(
        self, route: str, name: str, query: Mapping[str, object], timeout_secs: float
    ) -> AsyncGenerator[bytes, None]:
        """Yields the body of an answer as it comes."""
        request = self._request(self.settings.events_url, route, (name,), query, None, timeout_secs)
        with _as_unavailable():
            response = await self.io.send(request, stream=True)
            try:
                if not response.is_success:
                    raise _refusal(response, b"".join([chunk async for chunk in self.io.read(response)]))
                async for chunk in self.io.read(response):
                    yield chunk
            finally:
                await self.io.close(response)

    def _request(
        self,
        base: str,
        route: str,
        names: tuple[object, ...],
        query: Mapping[str, object] | None,
        body: object,
        timeout_secs: float,
    ) -> httpx.Request:
        method, template = route.split()
        return self.io.http.build_request(
            method,
            base + self._prefix + re.sub(r"{\w+}", "{}", template).format(*map(_segment, names)),
            params={name: _parameter(value) for name, value in query.items() if value is not None} if query else None,
            content=body if body is None or isinstance(body, bytes) else encode(body),
            headers=self._headers,
            timeout=timeout_secs,
        )

    async def _send(self, request: httpx.Request, expected: type[T]) -> T:
        with _as_unavailable():
            response = await self.io.send(request, stream=False)
        if not response.is_success:
            raise _refusal(response, response.content)
        answer = _object_in(response.content)
        if expected is NoneType:
            ours = response.status_code == httpx.codes.NO_CONTENT
        else:
            ours = answer is not None and answer.keys() >= vars(expected)["__required_keys__"]
        if not ours:
            raise UnavailableError(f"the answer to {request.method} {request.url.path} is not QueueFlow's")
        return cast(T, answer)


def pause_secs(failures: int, error: QueueFlowError, limit: float = MAX_PAUSE_SECS) -> float:
    """Doubles with each earlier failure, varies so that clients spread out, and respects Retry-After up to limit."""
    backoff = min(0.1 * (1 << min(failures, 10)), limit) * random.uniform(0.5, 1)
    return max(backoff, min(error.retry_after_secs, limit))


def _segment(name: object) -> str:
    if name == "":
        raise InvalidError("an id or a name must not be empty")
    # Left as they are, the names . and .. would lead to another route.
    return quote(str(name), safe="").replace(".", "%2E")


def _parameter(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


@contextlib.contextmanager
def _as_unavailable() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        raise UnavailableError(f"no answer from {error.request.url.netloc.decode()}: {error!r}") from error


def _object_in(body: bytes) -> dict[str, Any] | None:
    try:
        value = decode(body)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _refusal(response: httpx.Response, body: bytes) -> QueueFlowError:
    # A proxy's error page is not ours, and the status text then stands in.
    message = (_object_in(body) or {}).get("error")
    error = refusal(response.status_code, message if isinstance(message, str) else response.reason_phrase)
    with contextlib.suppress(ValueError):
        error.retry_after_secs = int(response.headers.get("Retry-After", 0))
    return error
