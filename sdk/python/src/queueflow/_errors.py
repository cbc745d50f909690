from collections.abc import Sequence
from http import HTTPStatus


class QueueFlowError(Exception):
    """A call failed. The subclasses tell the causes apart."""

    status: int | None = None
    """The HTTP status, if there was an answer."""

    retry_after_secs: float = 0
    """The answer's Retry-After."""

    created_ids: Sequence[str] = ()
    """The jobs that the earlier parts of a split batch created."""


class InvalidError(QueueFlowError, ValueError):
    """The input is malformed or too large. Nothing was stored."""


class UnauthorizedError(QueueFlowError):
    """The token is missing, unknown or revoked, or a push is not signed with the secret."""


class ForbiddenError(QueueFlowError):
    """The token may not do this, or the resource is another tenant's."""


class NotFoundError(QueueFlowError):
    """There is no such job, workflow, signal, schedule or dead letter."""


class ConflictError(QueueFlowError):
    """The resource's state rules the call out: the job has ended, say, or the lease is stale."""


class UnavailableError(QueueFlowError):
    """No usable answer came. The call may or may not have taken effect."""


class OverloadedError(UnavailableError):
    """The server turned the call away having done nothing, so it is safe to send again."""


_BY_STATUS: dict[int, type[QueueFlowError]] = {
    400: InvalidError,
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidError,
    **dict.fromkeys([429, 502, 503, 504], UnavailableError),
}


def refusal(status: int, message: str) -> QueueFlowError:
    overloaded = status == HTTPStatus.SERVICE_UNAVAILABLE and message.startswith("overloaded:")
    kind = OverloadedError if overloaded else _BY_STATUS.get(status, QueueFlowError)
    error = kind(f"{message} (HTTP {status})")
    error.status = status
    return error
