import pytest

from queueflow import InvalidError, Path, Permanent, WorkflowBuilder

from conftest import PATIENCE_SECS


def test_every_kind_of_step(either, working, queue):
    def split(job):
        return job.context["text"].split()

    async def measure(job):
        return len(job.payload["word"])

    working(split, measure)
    child = WorkflowBuilder("child")
    child.task("measure", "measure", {"word": "child"}, queue=queue)

    flow = WorkflowBuilder("words", context={"text": "one three"}, tags=["test"], timeout_secs=600)
    words = flow.task("split", "split", queue=queue, max_retries=0)
    lengths = flow.task(
        "measure", "measure", queue=queue, after=words, fan_out={"path": "split.value", "item_key": "word"}
    )
    review = flow.signal("review", "reviewed", timeout_secs=600, after=[words, lengths])
    flow.child("child", child, after=review, on_failure="continue")
    flow.sleep("rest", 600, after=review, when=Path("review.tired") == True)  # noqa: E712

    flow_id = either.workflows.create(flow, idempotency_key="once")
    assert either.workflows.create(flow.definition, idempotency_key="once") == flow_id
    with pytest.raises(TimeoutError):
        either.workflows.wait(flow_id, timeout_secs=0)
    either.workflows.signal(flow_id, "reviewed", {"tired": False})

    context = either.workflows.wait(flow_id, timeout_secs=PATIENCE_SECS)["context"]
    assert context["measure"] == {"results": [{"value": 3}, {"value": 5}]}
    assert context["child"]["measure"] == {"value": 5}
    assert [step["status"] for step in either.workflows.steps(flow_id)] == ["completed"] * 4 + ["skipped"]
    assert "split --> measure" in either.workflows.diagram(flow_id)
    assert [workflow["name"] for workflow in either.workflows.list(oldest_first=True)] == ["words", "child"]


def test_retry_cancel_and_delete(either, working, queue):
    def doomed(job):
        raise Permanent("no luck")

    flow = WorkflowBuilder("doomed")
    flow.task("only", "doomed", queue=queue)
    flow_id = either.workflows.create(flow)
    working(doomed)
    assert list(either.workflows.watch(flow_id))[-1]["status"] == "failed"

    either.queues.pause(queue)
    either.workflows.retry(flow_id)
    either.workflows.cancel(flow_id)
    assert either.workflows.get(flow_id)["status"] == "cancelled"
    either.workflows.delete(flow_id)
    assert either.workflows.count() == 0


def test_conditions_mean_what_they_say(client):
    n, tags = Path("n"), Path("tags")
    true = [n == 2, n != 3, n > 1, n >= 2, n < 3, n <= 2, n.exists(), n.is_in({1, 2}), tags.contains("a")]
    true += [(n > 0) & (n > 1) & (n < 3), (n > 5) | (n > 4) | (n > 1), ~(n > 2), ((n > 1) | (n > 5)) & (n < 3)]
    false = [n == 3, n != 2, n > 2, n < 2, Path("none").exists(), (n > 1) & (n > 2), ((n > 1) | (n > 5)) & (n > 2)]

    flow = WorkflowBuilder("conditions", context={"n": 2, "tags": ["a"]})
    for index, when in enumerate(true + false):
        flow.signal(f"step{index}", f"signal{index}", when=when)
    statuses = [step["status"] for step in client.workflows.steps(client.workflows.create(flow))]
    assert statuses == ["running"] * len(true) + ["skipped"] * len(false)

    with pytest.raises(TypeError, match="&"):
        assert 1 < n < 3


def test_server_checks_the_graph(client):
    flow = WorkflowBuilder("broken")
    flow.sleep("rest", 1, after="missing")
    with pytest.raises(InvalidError, match="missing"):
        client.workflows.create(flow)
