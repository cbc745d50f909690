"""The receiving end of push delivery, which signs in the symmetric scheme of Standard Webhooks."""

import base64
import hmac
import re
import time
from collections.abc import Mapping

from ._errors import InvalidError, UnauthorizedError
from ._json import decode
from .types import Job

_MIN_KEY_BYTES = 24


def verify_push(body: bytes, headers: Mapping[str, str], *secrets: str, tolerance_secs: float = 300) -> Job:
    """Returns the job in a pushed request, given its raw body.

    Raises UnauthorizedError unless it was signed with one of the secrets, within tolerance_secs of now.
    """
    keys = [_key(secret) for secret in secrets or [""]]
    header = {name.lower(): value.encode(errors="replace") for name, value in headers.items()}
    job_id, timestamp, signatures = (header.get(f"webhook-{name}", b"") for name in ("id", "timestamp", "signature"))

    signed = b".".join([job_id, timestamp, body])
    expected = [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys]
    if not any(hmac.compare_digest(given, valid) for given in signatures.split() for valid in expected):
        raise UnauthorizedError("the push is not signed with the secret")
    if abs(time.time() - int(timestamp)) > tolerance_secs:
        raise UnauthorizedError(f"the push was not sent within {tolerance_secs} seconds of now")
    job: Job = decode(body)
    return job


def _key(secret: str) -> bytes:
    match = re.fullmatch(r"whsec_([A-Za-z0-9+/]+={0,2})", secret.strip())
    if not match or len(match[1]) % 4 or len(key := base64.b64decode(match[1])) < _MIN_KEY_BYTES:
        raise InvalidError(f"a push secret must be whsec_ and then at least {_MIN_KEY_BYTES} bytes in base64")
    return key
