import asyncio
import os

import httpx
import pytest

from queueflow import (
    AsyncClient,
    Client,
    ConflictError,
    ForbiddenError,
    InvalidError,
    QueueFlowError,
    UnauthorizedError,
    UnavailableError,
    new_job,
)

from conftest import PATIENCE_SECS


def losing_first_answer():
    sent = []

    def rule(request, send):
        sent.append(request)
        response = send(request)
        if len(sent) == 1:
            response.close()
            raise httpx.ReadError("connection reset")
        return response

    return rule


def test_create_is_resent_only_under_a_key(client, through, queue):
    for key in (None, " "):
        with pytest.raises(UnavailableError, match="connection reset"):
            through(losing_first_answer()).jobs.enqueue("bare", queue=queue, idempotency_key=key)
    through(losing_first_answer()).jobs.enqueue("keyed", queue=queue, idempotency_key="one")
    through(losing_first_answer()).jobs.enqueue_batch([new_job("keyed", queue=queue)], idempotency_key="two")
    through(losing_first_answer()).jobs.enqueue_batch([new_job("keyed", queue=queue, idempotency_key="three")])
    assert (client.jobs.count(task_name="bare"), client.jobs.count(task_name="keyed")) == (2, 3)


@pytest.mark.parametrize(
    ("status", "body", "error", "tries"),
    [
        (503, "<h1>down</h1>", UnavailableError, 2),
        (429, '{"error": {"code": 7}}', UnavailableError, 2),
        (200, "<h1>sign in</h1>", UnavailableError, 2),
        (200, '{"status": "ok"}', UnavailableError, 2),
        (204, "", UnavailableError, 2),
        (500, "", QueueFlowError, 1),
        (302, "", QueueFlowError, 1),
    ],
)
def test_foreign_answer_is_an_error(through, status, body, error, tries):
    sent = []

    def rule(request, send):
        sent.append(request)
        return httpx.Response(status, text=body, headers={"Retry-After": "soon", "Location": "/"})

    with pytest.raises(QueueFlowError) as raised:
        through(rule, retries=1).whoami()
    assert (raised.type, len(sent)) == (error, tries)


def test_any_call_is_resent_after_an_overload(client, through, queue):
    sent = []

    def rule(request, send):
        sent.append(request)
        return httpx.Response(503, json={"error": "overloaded: nothing was done"}) if len(sent) % 2 else send(request)

    with pytest.raises(UnavailableError, match="overloaded"):
        through(rule, retries=0).jobs.enqueue("bare", queue=queue)
    sent.clear()
    busy = through(rule, retries=1)
    busy.jobs.cancel(busy.jobs.enqueue("bare", queue=queue))
    assert (len(sent), [job["status"] for job in client.jobs.list()]) == (4, ["cancelled"])


def test_answer_that_leaves_out_a_job_strands_no_caller():
    async def enqueue():
        transport = httpx.MockTransport(lambda _: httpx.Response(200, json={"results": []}))
        async with AsyncClient(http_options={"transport": transport}) as client:
            await asyncio.wait_for(client.jobs.enqueue("bare"), PATIENCE_SECS)

    with pytest.raises(UnavailableError, match="0 answers to 1 items"):
        asyncio.run(enqueue())


def test_tokens():
    with Client(token="unknown") as client, pytest.raises(UnauthorizedError) as raised:
        client.whoami()
    assert raised.value.status == 401
    with Client(token=f" {os.environ['QUEUEFLOW_WORKER_TOKEN']}\r\n") as client, pytest.raises(ForbiddenError):
        client.whoami()


@pytest.mark.parametrize(
    "options", [{"url": "localhost:8000"}, {"url": "http://a:b"}, {"token": "sec\nret"}, {"retries": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InvalidError) as raised:
        Client(**options)
    assert "sec\\nret" not in repr(raised.value)


def test_long_polls_and_streams_have_urls_of_their_own(through, monkeypatch):
    server, hosts = httpx.URL(os.environ["QUEUEFLOW_SERVER_URL"]), []
    monkeypatch.setenv("QUEUEFLOW_LEASE_URL", "http://lease.test/")
    monkeypatch.setenv("QUEUEFLOW_EVENTS_URL", "http://events.test")

    def rule(request, send):
        hosts.append(request.url.host)
        request.url = request.url.copy_with(host=server.host, port=server.port)
        return send(request)

    client = through(rule)
    job_id = client.jobs.enqueue("echo")
    assert client.jobs.wait(job_id) == next(client.jobs.watch(job_id))
    assert hosts == [server.host, "lease.test", "events.test"]


def test_feed_resumes_after_a_cut_and_an_outage(client, through, queue):
    with pytest.raises(ConflictError):
        next(client.queues.events(queue))
    client.queues.set_settings(queue, events=True)
    ids = client.jobs.enqueue_batch([new_job("work", queue=queue)] * 3)
    sent = []

    def cut_within_second_event(response):
        body = b""
        for chunk in response.stream:
            if (body := body + chunk).count(b"data:") >= 2:
                break
        response.close()
        yield from (bytes([byte]) for byte in body[: body.index(ids[1].encode())])

    def rule(request, send):
        sent.append(request)
        if len(sent) == 1:
            return httpx.Response(200, content=cut_within_second_event(send(request)))
        return httpx.Response(503) if len(sent) < 4 else send(request)

    events = through(rule, retries=0).queues.events(queue, after=0)
    assert [next(events)["job_id"] for _ in ids] == ids
    events.close()


def test_watch_gives_up_on_a_stream_that_is_not_ours(through):
    with pytest.raises(UnavailableError):
        next(through(lambda request, send: httpx.Response(200, text="<p>\n\n</p>"), retries=1).jobs.watch("id"))


def test_blocking_client_works_inside_an_event_loop(client, queue):
    async def main():
        client.jobs.enqueue("work", queue=queue)
        return [job["task_name"] for job in client.jobs.list()]

    assert asyncio.run(main()) == ["work"]


def test_concurrent_workflows_share_requests_but_not_fates(client):
    requests = []

    async def count(request):
        requests.append(request)

    async def main():
        async with AsyncClient(http_options={"event_hooks": {"request": [count]}}) as shared:
            flows = [{"name": str(n), "steps": [] if n == 7 else [{"name": "a", "signal": "go"}]} for n in range(50)]
            return await asyncio.gather(*map(shared.workflows.create, flows), return_exceptions=True)

    answers = dict(enumerate(asyncio.run(main())))
    assert isinstance(answers.pop(7), InvalidError)
    assert {int(flow["name"]): flow["id"] for flow in client.workflows.list()} == answers
    assert len(requests) == 1


def test_concurrent_enqueues_share_requests_but_not_fates(client, queue):
    requests = []

    async def count(request):
        requests.append(request)
        calls[0].cancel()  # its job is on its way by now

    async def main():
        async with AsyncClient(http_options={"event_hooks": {"request": [count]}}) as shared:
            tasks = ["" if n == 7 else "work" for n in range(2500)]
            calls.extend(
                asyncio.create_task(shared.jobs.enqueue(t, {"n": n}, queue=queue)) for n, t in enumerate(tasks)
            )
            return await asyncio.gather(*calls, return_exceptions=True)

    calls = []
    answers = asyncio.run(main())
    assert isinstance(answers[0], asyncio.CancelledError)
    assert isinstance(answers[7], InvalidError)
    created = {job["payload"]["n"]: job["id"] for job in client.jobs.list()}
    assert created == {0: created[0], **{n: answer for n, answer in enumerate(answers) if n not in (0, 7)}}
    assert len(requests) == 3
