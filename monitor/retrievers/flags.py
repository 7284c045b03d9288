"""Flags: the user's own tests of each hit, in JMESPath over `hit`, `query` and `fields`."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter

from monitor.model.answer import FlagResult
from monitor.model.judgments import Query
from monitor.retrievers.replies import OPTIONS, WRONG_TYPE, dig, nodes_in, plain_keys

Node = dict[str, Any]

_ROOTS = ("hit", "query", "fields")
_OPERATORS = (
    *("comparator", "not_expression", "and_expression", "or_expression"),
    *("function_expression", "multi_select_list"),
)
_STEPS = ("subexpression", "index_expression", "flatten", "projection", "filter_projection")


class _Interpreter(TreeInterpreter):
    """JMESPath, allowing that numbers and truth values come as text, and that SQL's false is 0."""

    def visit_comparator(self, node: Any, value: Any) -> Any:
        left, right = (self.visit(child, value) for child in node["children"])
        if node["value"] not in ("eq", "ne") and None not in (left, right):
            left, right = _ordered(left, right)
        sides = [
            {"type": "literal", "value": _like(*two)} for two in [(left, right), (right, left)]
        ]
        return super().visit_comparator(node | {"children": sides}, value)

    def visit_function_expression(self, node: Any, value: Any) -> Any:
        if node["value"] == "contains" and len(node["children"]) == 2:
            items, wanted = (self.visit(child, value) for child in node["children"])
            if isinstance(items, list):
                return any(_like(item, wanted) == _like(wanted, item) for item in items)
        return super().visit_function_expression(node, value)

    def visit_not_expression(self, node: Any, value: Any) -> bool:
        return _is_false(self.visit(node["children"][0], value))

    def _is_false(self, value: Any) -> bool:
        return _is_false(value)


def _is_false(value: Any) -> bool:
    return not value or _typed(value) is False


def _ordered(*sides: Any) -> list[Any]:
    """Two numbers, or two texts such as dates. Raises `TypeError` for "$900" against "500"."""
    values = [_as_number(_only_item(side)) for side in sides]
    if len({isinstance(value, float) for value in values}) > 1:
        raise TypeError("a number cannot be compared with this")
    return values


def _as_number(value: Any) -> Any:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return value


def _typed(value: Any) -> Any:
    """The number or truth value that a text spells, or else the value itself."""
    if isinstance(value := _only_item(value), str):
        with suppress(ValueError, RecursionError):
            return spelled if isinstance(spelled := json.loads(value.lower()), Number) else value
    return value


def _like(value: Any, other: Any) -> Any:
    """The value in the form of what it is compared with."""
    if isinstance(value, list) and isinstance(other, list):
        return value
    value, other = _only_item(value), _only_item(other)
    if isinstance(other, bool) and _typed(value) in (0, 1):
        return bool(_typed(value))
    if isinstance(value, str) and isinstance(other, Number):
        return _typed(value)
    return value if isinstance(value, str | Number | list | dict | None) else str(value)


def _only_item(value: Any) -> Any:
    """Solr's fields hold lists by default."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


_INTERPRETER = _Interpreter(OPTIONS)


class Flag:
    """One flag in one run. It notes which of its paths have matched something."""

    def __init__(self, name: str, expression: str) -> None:
        self.name, self.expression = name, expression
        self._test = _negating_whole_paths(jmespath.compile(expression).parsed)
        operands = list(_operands(self._test))
        self._paths = [path for paths in operands for path in paths if _names(path)]
        # A path with a default, as in hit.hidden || `false`, need never match.
        self._unmatched = [paths for paths in operands if all(map(_names, paths))]

    def check(self) -> None:
        """Raises ValueError if the flag could never tell one hit from another."""
        roots = [_names(path)[0] for path in self._paths]
        if unknown := next((root for root in roots if root not in _ROOTS), None):
            raise ValueError(
                f"a flag's paths start at `hit`, `query` or `fields`; write hit.{unknown} for a "
                f"part of the hit, or '{unknown}' for text"
            )
        if "hit" not in roots:
            raise ValueError("a flag tests a hit, as in hit.tenant != fields.tenant")

    def keys_under(self, root: str) -> list[tuple[str, ...]]:
        """The keys that each path follows from this root; none if it is not a plain path."""
        return [(plain_keys(path) or ())[1:] for path in self._paths if _names(path)[0] == root]

    @property
    def query_fields(self) -> set[str]:
        return {keys[0] for keys in self.keys_under("fields") if keys}

    @property
    def unmatched(self) -> str:
        """Why the results so far are not to be trusted, or nothing."""
        paths = (".".join(_names(paths[0])) for paths in self._unmatched)
        return next((f"`{path}` has never matched anything; check the path" for path in paths), "")

    def test(
        self, hits: Sequence[Any], query: Query, place: Callable[[int], tuple[int, str]]
    ) -> FlagResult:
        """`place` gives the rank and the id of the hit at a position."""
        fields = {k: v if isinstance(v, str) else list(v) for k, v in query.fields.items()}
        flagged, problem = [], ""
        for at, hit in enumerate(hits):
            scope = {"hit": hit, "query": query.text, "fields": fields}
            if self._unmatched:
                self._unmatched = [
                    paths for paths in self._unmatched if not any(_has(scope, p) for p in paths)
                ]
            try:
                if not _is_false(_INTERPRETER.visit(self._test, scope)):
                    flagged.append(at)
            except WRONG_TYPE:
                problem = f"`{self.expression}` met a value that is missing or of the wrong type"
        return FlagResult(self.name, tuple(sorted(set(map(place, flagged)))), problem)


def _negating_whole_paths(node: Any) -> Any:
    """JMESPath reads `!hit.in_stock` as `(!hit).in_stock`, which is never true and never meant."""
    if not isinstance(node, dict):
        return node
    children = list(map(_negating_whole_paths, node["children"]))
    if node["type"] in _STEPS and (first := children[0])["type"] == "not_expression":
        path = node | {"children": [*first["children"], *children[1:]]}
        return first | {"children": [_negating_whole_paths(path)]}
    return node | {"children": children}


def _operands(node: Node) -> Iterator[list[Node]]:
    """The values that an expression tests. Those joined by `||` alone stand in for each other."""
    either = _alternatives(node)
    if all(one["type"] not in _OPERATORS for one in either):
        yield either
    else:
        for child in node["children"]:
            yield from _operands(child)


def _alternatives(node: Node) -> list[Node]:
    if node["type"] != "or_expression":
        return [node]
    return [one for child in node["children"] for one in _alternatives(child)]


def _names(path: Node) -> list[str]:
    if path["type"] == "expref":  # its names are relative to the items of a list
        return []
    return [node["value"] for node in nodes_in(path) if node["type"] == "field"]


def _has(scope: Node, path: Any) -> bool:
    """Whether the path leads to a value, or to a key that is there without one."""
    if keys := plain_keys(path):
        return isinstance(holder := dig(scope, *keys[:-1]), dict) and keys[-1] in holder
    with suppress(*WRONG_TYPE):
        return _INTERPRETER.visit(path, scope) is not None
    return False
