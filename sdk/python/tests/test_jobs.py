import time
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import httpx
import pytest

from queueflow import ConflictError, InvalidError, NotFoundError, new_job

TOMORROW = datetime.now(timezone(timedelta(hours=5))) + timedelta(days=1)


def test_options_reach_the_job(either, queue):
    payload = {"text": "é😀\u2028\x00\ud800", "big": 2**70}
    job_id = either.jobs.enqueue(
        "work",
        payload,
        queue=queue,
        max_retries=0,
        priority=-3,
        run_at=TOMORROW,
        tags=["a"],
        key="k",
        metadata={"m": 1},
    )
    job = either.jobs.get(job_id)
    assert (job["payload"], job["queue_name"]) == (payload, queue)
    assert (job["config"]["max_retries"], job["config"]["priority"]) == (0, -3)
    assert job["scheduled_at"].startswith(TOMORROW.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S"))
    assert job["metadata"] == {"m": 1, "queueflow": {"key": "k", "tags": ["a"]}}
    assert next(either.jobs.watch(job_id)) == job


def test_life_of_a_job(either, queue):
    job_id = either.jobs.enqueue("work", queue=queue, run_at=TOMORROW)
    changes = either.jobs.watch(job_id)
    assert next(changes)["status"] == "pending"
    assert either.jobs.explain(job_id)["reason"] == "scheduled"
    with pytest.raises(TimeoutError):
        either.jobs.wait(job_id, timeout_secs=0)

    either.jobs.promote(job_id)
    (lease,) = either.leases.acquire(queue, wait_secs=20)
    assert next(changes)["status"] == "running"
    assert either.leases.heartbeat(lease, 60) == {"status": "running"}
    either.leases.complete(lease, {"n": 1})
    assert [job["status"] for job in changes] == ["completed"]
    assert either.jobs.wait(job_id)["result"] == {"n": 1}
    assert [attempt["outcome"] for attempt in either.jobs.history(job_id)["attempts"]] == ["completed"]

    with pytest.raises(ConflictError):
        either.jobs.cancel(job_id)
    either.jobs.delete(job_id)
    with pytest.raises(NotFoundError, match=job_id):
        next(either.jobs.watch(job_id))


def test_lists_page_and_filter(either, queue):
    ids = either.jobs.enqueue_batch(new_job("work", {"n": n}, queue=queue) for n in range(250))
    either.jobs.enqueue("other", queue=queue)

    assert [job["id"] for job in either.jobs.list(task_name="work", oldest_first=True)] == ids
    assert next(either.jobs.list(created_before=TOMORROW))["task_name"] == "other"
    assert either.jobs.count(created_after=TOMORROW) == 0
    assert either.jobs.cancel_many(task_name="work", limit=7) == 7
    assert either.jobs.count(status="cancelled") == 7
    assert either.jobs.delete_many(queue=queue) == 7
    with pytest.raises(TypeError, match="'staus'"):
        next(either.jobs.list(staus="failed"))


def test_submit_tells_a_duplicate(either, queue):
    job = new_job("work", queue=queue, dedupe={"key": "one"})
    first, second = either.jobs.submit(job), either.jobs.submit(job)
    assert (first["duplicate"], second) == (False, {"job_id": first["job_id"], "duplicate": True})


@pytest.mark.parametrize(
    ("payload", "options", "complaint"),
    [
        ({"x": float("nan")}, {}, "cannot be encoded"),
        ({"x": {1}}, {}, "a set is not JSON"),
        ({"x": "x" * (3 << 20)}, {}, "too large"),
        ([1], {}, "payload"),
        ({}, {"runat": TOMORROW}, "did you mean run_at"),
        ({}, {"run_at": datetime(2030, 1, 1)}, "run_at"),
    ],
)
def test_bad_job_is_refused(either, payload, options, complaint):
    with pytest.raises(InvalidError, match=complaint):
        either.jobs.enqueue("work", payload, **options)
    with pytest.raises(InvalidError, match=complaint):
        either.jobs.enqueue_batch([new_job("work"), new_job("work", payload, **options)])
    assert either.jobs.count() == 0


def test_large_batch_is_split_and_resumes_under_its_key(client, queue):
    jobs = [new_job("work", {"pad": "x" * (900 << 10)}, queue=queue)] * 3 + [new_job("work", queue=queue)] * 1200
    with pytest.raises(InvalidError, match="starts at job 1002") as refused:
        client.jobs.enqueue_batch([*jobs, new_job("")], idempotency_key="é")
    ids = client.jobs.enqueue_batch(jobs, idempotency_key="é")
    assert ids[:1002] == refused.value.created_ids
    assert client.jobs.count() == len(set(ids)) == len(jobs)

    with pytest.raises(ConflictError, match="batch of 2 jobs"):
        client.jobs.enqueue_batch(jobs[:1], idempotency_key="é")
    assert client.jobs.enqueue_batch([]) == []


def test_integer_too_long_for_python_spoils_no_reply(client, through, queue):
    digits = "9" * 5000

    def lengthen(request, send):
        body = request.content.replace(b'"DIGITS"', digits.encode())
        return send(
            httpx.Request(
                "POST", request.url, content=body, headers={"Authorization": request.headers["Authorization"]}
            )
        )

    job_id = through(lengthen).jobs.enqueue("work", {"long": "DIGITS", "short": 1}, queue=queue)
    assert client.jobs.get(job_id)["payload"] == {"long": Decimal(digits), "short": 1}


def test_wait_lasts_for_its_timeout(client, queue):
    job_id, began = client.jobs.enqueue("work", queue=queue), time.monotonic()
    with pytest.raises(TimeoutError):
        client.jobs.wait(job_id, timeout_secs=0.2)
    assert time.monotonic() - began >= 0.2
