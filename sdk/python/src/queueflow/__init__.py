"""Client and worker for QueueFlow, a job queue and workflow engine on PostgreSQL."""

from ._builder import Path, When, WorkflowBuilder
from ._client import AsyncClient, Client
from ._errors import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    OverloadedError,
    QueueFlowError,
    UnauthorizedError,
    UnavailableError,
)
from ._options import JobOptions, new_job
from ._push import verify_push
from ._worker.job import ActiveJob, Interrupted
from ._worker.outcome import Permanent, RetryAfter, Snooze
from ._worker.worker import Worker

__all__ = [
    "ActiveJob",
    "AsyncClient",
    "Client",
    "ConflictError",
    "ForbiddenError",
    "Interrupted",
    "InvalidError",
    "JobOptions",
    "NotFoundError",
    "OverloadedError",
    "Path",
    "Permanent",
    "QueueFlowError",
    "RetryAfter",
    "Snooze",
    "UnauthorizedError",
    "UnavailableError",
    "When",
    "Worker",
    "WorkflowBuilder",
    "new_job",
    "verify_push",
]
