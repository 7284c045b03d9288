"""What a retriever sent back for one query, before any ranking is read from it."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import orjson

from monitor.net.errors import RequestError


class Reply(NamedTuple):
    """`fault` says why the reply is not to be trusted, although it came as a success.

    `exact` gives `data` again with no number rounded, for the rare id that was read as a float.
    """

    data: Any
    seconds: float
    fault: str = ""
    exact: Callable[[], Any] | None = None


def parse(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Services written in Python send NaN scores and lone surrogates, which orjson refuses.
        return _parse_leniently(body, float)


def parse_exactly(body: bytes) -> Any:
    return _parse_leniently(body, Decimal)


def _parse_leniently(body: bytes, fraction: Callable[[str], Any]) -> Any:
    try:
        return json.loads(body, parse_float=fraction)
    except (ValueError, ArithmeticError, RecursionError):
        start = body.lstrip()[:1]
        what = {b"": "empty", b"<": "HTML or XML"}.get(start, "malformed or plain text")
        raise RequestError(f"the reply is not JSON: it is {what}") from None
