"""JSON as the API takes it, and how much of it fits in a request."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from ._errors import InvalidError

MAX_ITEMS = 1000
MAX_ITEMS_BYTES = (2 << 20) - (8 << 10)  # a request, less the envelope around its items


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} is not JSON")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def encode(value: object) -> bytes:
    try:
        # UTF-8 cannot hold a lone surrogate, but its Python escape is also its JSON escape.
        return _encoder.encode(value).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidError(f"the value cannot be encoded: {error}") from error


def encode_item(what: str, value: object) -> bytes:
    """Encodes one member of a request's list."""
    item = encode(value)
    if len(item) > MAX_ITEMS_BYTES:
        raise InvalidError(f"the {what} is {len(item)} bytes, too large for a request of 2 MiB")
    return item


def enclose(name: str, items: Iterable[bytes], **fields: object) -> bytes:
    """Returns an object with the fields and, under name, items that are already encoded."""
    return encode({**fields, name: []}).removesuffix(b"]}") + b",".join(items) + b"]}"


def fitting(sizes: Iterable[int]) -> int:
    """Returns how many of the leading items fit in one request. The first always does."""
    count = total = 0
    for size in sizes:
        total += size + len(",")
        if count == MAX_ITEMS or (count and total > MAX_ITEMS_BYTES):
            break
        count += 1
    return count


def decode(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        # Python refuses to read very long integers, and one such payload must not spoil a whole reply.
        return json.loads(data, parse_int=_any_integer)


def _any_integer(digits: str) -> int | Decimal:
    try:
        return int(digits)
    except ValueError:
        return Decimal(digits)
