import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

SDK = Path(__file__).parent.parent
SOURCE = SDK / "src" / "queueflow"

LEFT_OUT = {
    "POST /jobs",  # POST /jobs/each does the same, and for many
    "POST /workflows",  # likewise
    "GET /docs",
    "GET /openapi.json",
    "GET /openapi.yaml",
}


@pytest.fixture(scope="module")
def document():
    return httpx.get(os.environ["QUEUEFLOW_SERVER_URL"] + "/openapi.json").raise_for_status()


def test_types_are_up_to_date(document):
    generated = subprocess.check_output([sys.executable, SDK / "scripts" / "generate_types.py"], input=document.content)
    assert (SOURCE / "types.py").read_text() == generated.decode(), "regenerate them, as docs/python-sdk.md says"


def test_every_route_is_called_for_the_answer_that_it_gives(document):
    answers = {}
    for path, operations in document.json()["paths"].items():
        for method, operation in operations.items():
            (success,) = (reply for status, reply in operation["responses"].items() if status != "default")
            schema = success.get("content", {}).get("application/json", {}).get("schema", {})
            answer = schema.get("$ref", "/NoneType").rpartition("/")[2]
            route = f"{method.upper()} {path.removeprefix('/api/v1')}"
            if route not in LEFT_OUT:
                answers[route] = "_api" if route.endswith("/events") else answer

    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    calls = re.findall(r'(\w+),\s+"((?:GET|POST|PUT|DELETE) /[^"]*)"', source)
    assert {(route, answer) for answer, route in calls} == set(answers.items())
