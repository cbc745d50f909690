from datetime import datetime, timedelta, timezone

import pytest

from queueflow import ConflictError, InvalidError, NotFoundError, new_job


def test_server(either):
    assert either.whoami()["access"] == "read_write"
    assert either.health()["status"] == "healthy"
    assert either.ready() == {"status": "ready"}
    assert "echo" in either.tasks()
    assert either.stats()["jobs_created"] == 0


def test_schedules(either, queue):
    name = "a/b ?é"
    cron_id = either.cron.create(name, "0 9 1 1 *", "work", queue=queue)
    with pytest.raises(ConflictError):
        either.cron.create(name, "0 9 1 1 *", "work", queue=queue)
    schedule = either.cron.put(name, "0 9 2 1 *", "work", {"n": 1}, queue=queue, timezone="Asia/Tokyo", priority=2)
    assert (schedule["id"], schedule["timezone"]) == (cron_id, "Asia/Tokyo")
    assert either.cron.get_by_name(name) == schedule
    assert [time[4:] for time in either.cron.next_runs(cron_id, 2)["times"]] == ["-01-02T00:00:00Z"] * 2

    job = either.jobs.get(either.cron.run(cron_id))
    assert (job["queue_name"], job["payload"], job["config"]["priority"]) == (queue, {"n": 1}, 2)
    either.cron.pause(cron_id)
    assert not either.cron.get(cron_id)["enabled"]
    either.cron.resume(cron_id)
    assert [cron["enabled"] for cron in either.cron.list()] == [True]

    either.cron.delete(cron_id)
    either.cron.put("other", "0 9 1 1 *", "work", queue=queue)
    either.cron.delete_by_name("other")
    assert either.cron.count() == 0


def test_dead_letters(either, queue):
    either.jobs.enqueue_batch([new_job("work", queue=queue)] * 3)
    for lease in either.leases.exchange(queue, max_jobs=3)["jobs"]:
        either.leases.fail(lease, "no luck", retryable=False)

    first, second, _ = either.dead_letters.list(reason="non_retryable", replayed=False)
    assert either.dead_letters.get(first["id"]) == first
    assert [(group["error_message"], group["count"]) for group in either.dead_letters.groups()["groups"]] == [
        ("no luck", 3)
    ]
    assert either.jobs.get(either.dead_letters.replay(first["id"]))["status"] == "pending"
    either.dead_letters.delete(second["id"])
    assert either.dead_letters.replay_many(queue=queue, spread_secs=1)["replayed"] == 1
    assert either.dead_letters.count(replayed=True) == 2


def test_queues(either, queue):
    settings = {"rate": {"limit": 5, "per_secs": 0.5}, "key_concurrency": 1, "events": True}
    assert either.queues.set_settings(queue, **settings) == either.queues.settings(queue) == settings
    assert either.queues.pause(queue, until=datetime.now(timezone.utc) + timedelta(hours=1))["paused"]
    assert not either.queues.resume(queue)["paused"]

    job_id = either.jobs.enqueue("work", queue=queue)
    assert [(stats["queue"], stats["pending"]) for stats in either.queues.list()] == [(queue, 1)]
    either.jobs.cancel(job_id)
    created = next(either.queues.events(queue, after=0))
    assert (created["job_id"], created["status"]) == (job_id, "pending")
    assert next(either.queues.events(queue, after=created["id"]))["status"] == "cancelled"


@pytest.mark.parametrize("key", ["..", "../settings", "a b?c#%2F{}", "日本語"])
def test_names_stay_in_their_place_in_a_path(client, queue, key):
    client.queues.set_settings(queue, key_concurrency=9)
    assert client.queues.set_key_settings(queue, key, concurrency=2) == client.queues.key_settings(queue, key)
    assert client.queues.settings(queue) == {"key_concurrency": 9}
    client.queues.delete_key_settings(queue, key)
    with pytest.raises(NotFoundError):
        client.jobs.get(key)


def test_empty_id_is_refused(client):
    with pytest.raises(InvalidError, match="empty"):
        client.jobs.get("")
