"""A retriever's reply: parsing its JSON, and finding values in it with JMESPath."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import product
from typing import Annotated, Any, NamedTuple

import jmespath
import orjson
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from pydantic import AfterValidator

from monitor.net.errors import RequestError
from monitor.text import counted, listed

# Keys and indexes that lead to a place in JSON.
Steps = tuple[str | int, ...]

# What JMESPath raises when a function or a comparison cannot take a value.
WRONG_TYPE = (ValueError, TypeError, ArithmeticError, RecursionError)

_MOST_KEYS_SHOWN = 12
_DOUBLE_QUOTED_OPERAND = re.compile(r'[=!]=\s*"')
_KINDS = {str: "text", list: "a list", bool: "true or false", type(None): "null"}


class Reply(NamedTuple):
    """What a retriever sent back for one query.

    `fault` says why the reply is not to be trusted, although it came as a success.

    `exact` gives `data` again with no number rounded, for the rare id that was read as a float.

    `lag` is how much of `seconds` may be this process's own delay. For a stream, `data` is the
    list of its events.
    """

    data: Any
    seconds: float
    fault: str = ""
    exact: Callable[[], Any] | None = None
    lag: float = 0.0
    retries: int = 0
    is_stream: bool = False


def parse(body: bytes) -> Any:
    """The body as JSON. Raises `RequestError` when it is none."""
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Services written in Python send NaN scores and lone surrogates, which orjson refuses.
        return _parse_leniently(body, float)


def parse_exactly(body: bytes) -> Any:
    """Like `parse`, with fractions as `Decimal`."""
    return _parse_leniently(body, Decimal)


def _parse_leniently(body: bytes, fraction: Callable[[str], Any]) -> Any:
    try:
        return json.loads(body, parse_float=fraction)
    except (ValueError, ArithmeticError, RecursionError):
        start = body.lstrip()[:1]
        what = {b"": "empty", b"<": "HTML or XML"}.get(start, "malformed or plain text")
        raise RequestError(f"the reply is not JSON: it is {what}") from None


def dig(data: Any, *keys: str | int) -> Any:
    """The value under these keys, or None when it is not there."""
    try:
        for key in keys:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data


class _Functions(Functions):
    """JMESPath's own functions, and ours."""

    @signature({"types": ["string"]})
    def _func_from_json(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            raise RequestError(f"from_json met text that is not JSON: {text}") from None

    @signature({"types": ["object"]})
    def _func_from_columns(self, columns: dict[str, Any]) -> list[dict[str, Any]]:
        """An object for each position in lists that run in parallel."""
        for name, column in columns.items():
            if not isinstance(column, list):
                raise RequestError(f"from_columns found no list for `{name}`")
        if len(set(map(len, columns.values()))) > 1:
            raise RequestError("from_columns met lists of different lengths")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


OPTIONS = jmespath.Options(custom_functions=_Functions())


class JsonPath:
    """A compiled JMESPath expression.

    `keys` is set for a plain chain of names, which is many times faster to follow.
    """

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self._compiled = jmespath.compile(expression)
        self.keys = plain_keys(self._compiled.parsed)

    @property
    def names(self) -> frozenset[str]:
        """Every key that the expression reads."""
        return frozenset(
            n["value"] for n in nodes_in(self._compiled.parsed) if n["type"] == "field"
        )

    @property
    def parents(self) -> list[Steps]:
        """The places that hold what the expression finds, outermost first."""
        chains = _chains(self._compiled.parsed)
        return list(dict.fromkeys(chain[:end] for chain in chains for end in range(len(chain))))

    def find(self, data: Any) -> Any:
        """The value at the path, or None when it is not there."""
        if self.keys is None:
            try:
                return self._compiled.search(data, OPTIONS)
            except WRONG_TYPE:
                raise RequestError(f"`{self.expression}` met a value of the wrong type") from None
        return dig(data, *self.keys)

    def describe_miss(self, data: Any, subject: str) -> str:
        """What the data has at the place where the path stops matching."""
        followed = []
        for key in self.keys or ():
            if not isinstance(data, dict) or key not in data:
                break
            followed.append(key)
            data = data[key]
        place = f"`{'.'.join(followed)}`" if followed else subject
        if not isinstance(data, dict):
            return f"{place} is {'empty ' * (data == '')}{_KINDS.get(type(data), 'a number')}"
        keys = sorted(map(str, data))
        shown = listed(keys, _MOST_KEYS_SHOWN)
        return f"{place} has the keys {shown}" if keys else f"{place} is an empty object"


def plain_keys(node: Any) -> tuple[str, ...] | None:
    if node["type"] in ("current", "field"):
        return (node["value"],) if node["type"] == "field" else ()
    if node["type"] != "subexpression":
        return None
    chains = [plain_keys(child) for child in node["children"]]
    return None if None in chains else tuple(key for chain in chains for key in chain or ())


def _chains(node: Any) -> list[Steps]:
    """The keys and indexes that an expression follows before it reaches a list's items."""
    kind, children = node["type"], node["children"]
    if kind in ("field", "index"):
        return [(node["value"],)]
    if kind in ("current", "identity", "slice"):
        return [()]
    if kind in ("subexpression", "index_expression"):
        return [sum(parts, ()) for parts in product(*map(_chains, children))]
    if kind in ("or_expression", "function_expression", "key_val_pair") or "multi_select" in kind:
        return [chain for child in children for chain in _chains(child)]
    return _chains(children[0]) if kind.endswith(("projection", "flatten", "pipe")) else []


def nodes_in(node: Any) -> Iterator[Any]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from nodes_in(child)


def _check_call(name: str, given: int) -> None:
    """JMESPath itself finds these mistakes only when it evaluates the call."""
    if name not in _Functions.FUNCTION_TABLE:
        known = ", ".join(sorted(_Functions.FUNCTION_TABLE))
        raise ValueError(f"JMESPath has no function `{name}`; there are {known}")
    wanted = _Functions.FUNCTION_TABLE[name]["signature"]
    if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
        raise ValueError(f"`{name}` takes {counted(len(wanted), 'argument')}, not {given}")


def valid_expression(expression: str) -> str:
    try:
        nodes = list(nodes_in(jmespath.compile(expression).parsed))
    except (JMESPathError, RecursionError):
        raise ValueError(
            "this is not JMESPath; write a path as data.results or [0], a name with other signs"
            " as \"doc-id\", and a comparison as failed > `0` or status == 'error'"
        ) from None
    for node in nodes:
        if node["type"] == "function_expression":
            _check_call(node["value"], len(node["children"]))
    # Both are valid, but compare with a key that is not there, and so are silently wrong.
    operands = [child for n in nodes if n["type"] == "comparator" for child in n["children"]]
    if any(plain_keys(operand) in [("true",), ("false",), ("null",)] for operand in operands):
        raise ValueError("in JMESPath, write `true`, `false` and `null` between backticks")
    if _DOUBLE_QUOTED_OPERAND.search(expression):
        raise ValueError("in JMESPath, text takes single quotes: status == 'error'")
    return expression


Expression = Annotated[str, AfterValidator(valid_expression)]
