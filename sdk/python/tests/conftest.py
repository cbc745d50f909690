"""These tests need a server, which tests/python in the repository's root starts for them."""

import asyncio
import base64
import hmac
import inspect
import json
import os
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from queueflow import AsyncClient, Client, Worker

PATIENCE_SECS = 90


@pytest.fixture(autouse=True)
def own_tenant(monkeypatch):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"sub": secrets.token_hex(), "exp": int(time.time()) + 3600}
    signed = b".".join(part(json.dumps(value).encode()) for value in ({"alg": "HS256", "typ": "JWT"}, claims))
    signature = hmac.digest(os.environ["QUEUEFLOW_JWT_SECRET"].encode(), signed, "sha256")
    monkeypatch.setenv("QUEUEFLOW_TOKEN", (signed + b"." + part(signature)).decode())


@pytest.fixture
def queue():
    return f"queue-{secrets.token_hex(8)}"


@pytest.fixture
def client():
    with Client() as client:
        yield client


class Awaited:
    """Gives an AsyncClient the manners of a Client, so that one test serves both."""

    def __init__(self, target, run):
        self._target, self._run = target, run

    def __getattr__(self, name):
        return Awaited(getattr(self._target, name), self._run)

    def __call__(self, *args, **kwargs):
        result = self._target(*args, **kwargs)
        return self._iterate(result) if inspect.isasyncgen(result) else self._run(result)

    def _iterate(self, items):
        try:
            while (item := self._run(anext(items, None))) is not None:
                yield item
        finally:
            self._run(items.aclose())


@pytest.fixture(params=["blocking", "async"])
def either(request):
    """Is each kind of client in turn."""
    if request.param == "blocking":
        yield request.getfixturevalue("client")
        return
    loop = asyncio.new_event_loop()
    client = Awaited(AsyncClient(), loop.run_until_complete)
    yield client
    client.aclose()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


@pytest.fixture
def through():
    """Makes clients whose every request is left to rule(request, send), where send reaches the server."""
    with httpx.HTTPTransport() as server:

        def connect(rule, **options):
            transport = httpx.MockTransport(lambda request: rule(request, server.handle_request))
            return Client(http_options={"transport": transport}, **options)

        yield connect


@pytest.fixture
def working(queue):
    """Runs a worker with the handlers until the test ends."""
    runs = []

    def start(*handlers, **options):
        worker = Worker(queue, drain_secs=0, **options)
        for handler in handlers:
            worker.task(handler)
        runs.append((worker, threads.submit(worker.run)))
        return worker

    with ThreadPoolExecutor() as threads:
        yield start
        for worker, run in runs:
            worker.stop()
            run.result(PATIENCE_SECS)


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_SECS
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def ended(client, job_id):
    return client.jobs.wait(job_id, timeout_secs=PATIENCE_SECS)
