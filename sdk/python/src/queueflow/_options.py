"""A job's settings as keyword arguments."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, cast

from typing_extensions import Unpack

from .types import ConfigInput, CreateJob, Dedupe

Payload = Mapping[str, Any]


class JobOptions(ConfigInput, total=False):
    """The fields of a new job and of its config, side by side."""

    dedupe: Dedupe
    idempotency_key: str
    metadata: dict[str, Any]
    run_at: datetime | str
    tags: list[str]
    traceparent: str


def new_job(task: str, payload: Payload | None = None, **options: Unpack[JobOptions]) -> CreateJob:
    """Describes a job, for a batch."""
    return cast(CreateJob, nest(options, task_name=task, payload=payload))


def nest(options: Mapping[str, object], **fields: object) -> dict[str, Any]:
    """Returns a message of the fields and the options, with those that belong to a config moved into one."""
    config: dict[str, object] = {}
    for name, value in options.items():
        (config if name in ConfigInput.__annotations__ else fields)[name] = value
    if config:
        fields["config"] = config
    return fields
