import os
from typing import Any

import httpx
from typing_extensions import TypedDict

from ._errors import InvalidError

DEFAULT_URL = "http://localhost:8000"


class ConnectionOptions(TypedDict, total=False):
    url: str | None
    """The server. The default is $QUEUEFLOW_SERVER_URL, then http://localhost:8000."""

    lease_url: str | None
    """Where long polls go. The default is $QUEUEFLOW_LEASE_URL if url is not given, then url."""

    events_url: str | None
    """Where event streams go. The default is $QUEUEFLOW_EVENTS_URL if url is not given, then url."""

    token: str | None
    """A tenant's API key or JWT. The default is $QUEUEFLOW_TOKEN."""

    worker_token: str | None
    """For workers and leases. The default is $QUEUEFLOW_WORKER_TOKEN."""

    timeout_secs: float
    """How long the server may be silent, on top of any long poll. The default is 30."""

    retries: int
    """Resends of a call that is safe to repeat. The default is 3. A worker resends until it is answered."""

    http_options: dict[str, Any]
    """Arguments for httpx's client, such as verify or proxy."""


class Settings:
    """Connection options, checked and with their defaults."""

    def __init__(self, options: ConnectionOptions) -> None:
        check_names(options, ConnectionOptions)
        environment = {} if options.get("url") else os.environ
        self.url = _base_url(options.get("url") or environment.get("QUEUEFLOW_SERVER_URL") or DEFAULT_URL)
        self.lease_url = _base_url(options.get("lease_url") or environment.get("QUEUEFLOW_LEASE_URL") or self.url)
        self.events_url = _base_url(options.get("events_url") or environment.get("QUEUEFLOW_EVENTS_URL") or self.url)
        self.token = header_value("token", options.get("token") or os.getenv("QUEUEFLOW_TOKEN"))
        self.worker_token = header_value("token", options.get("worker_token") or os.getenv("QUEUEFLOW_WORKER_TOKEN"))
        self.timeout_secs = options.get("timeout_secs", 30)
        self.retries = options.get("retries", 3)
        if self.timeout_secs <= 0 or self.retries < 0:
            raise InvalidError("timeout_secs must be positive, and retries must not be negative")
        self.http_options = {
            # Streams and long polls each keep a connection, and must not hold up other calls.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
            **options.get("http_options", {}),
        }


def check_names(given: Any, known: type) -> None:
    """Refuses keyword arguments that would otherwise be ignored."""
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected argument {min(unknown)!r}; expected one of {', '.join(known.__annotations__)}")


def header_value(what: str, text: str | None) -> bytes:
    text = (text or "").strip()
    if not text.isprintable():
        raise InvalidError(f"the {what} must not hold control characters")
    return text.encode()


def _base_url(text: str) -> str:
    text = text.strip().rstrip("/")
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidError(f"the server URL {text!r} must look like {DEFAULT_URL}")
    return text
