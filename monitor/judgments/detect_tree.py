"""Tells which tool wrote a JSON or YAML file, and hands it to that format's reader."""

from collections.abc import Callable
from typing import Any

from monitor.judgments.formats import native
from monitor.judgments.formats.exports import (
    read_llamaindex,
    read_quepid,
    read_rank_eval,
    read_rre,
    read_vertex,
    read_workbench,
)
from monitor.judgments.formats.native import read_ranx
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.parsed import ParsedFile

_READERS: dict[str, Callable[[ParsedFile, Any], None]] = {
    "native": native.read_native,
    "quepid": read_quepid,
    "rre": read_rre,
    "rank_eval": read_rank_eval,
    "workbench": read_workbench,
    "llamaindex": read_llamaindex,
    "ranx": read_ranx,
    "vertex": read_vertex,
}
_FORMAT_KEYS = {
    "query_doc_pairs": "quepid",
    "case_name": "quepid",
    "judgmentRatings": "workbench",
    "querySetQueries": "workbench",
    "hits": "workbench",
    "requests": "rank_eval",
    "query_groups": "rre",
    "queryEntry": "vertex",
}


def read_tree(parsed: ParsedFile, text: str, chosen: str | None) -> None:
    tree = parse_json_or_yaml(text, parsed.path)
    parsed.format, parsed.locate = tree.syntax, tree.line
    if tree.data:
        _READERS[chosen or _tree_format(parsed, tree.data)](parsed, tree.data)


def _tree_format(parsed: ParsedFile, data: Any) -> str:
    if not isinstance(data, dict):
        return "vertex" if "queryEntry" in _first_mapping(data) else "native"
    if native.is_one_query(parsed, data) or native.is_by_column(data):
        return "native"
    if found := next((key for key in _FORMAT_KEYS if key in data), None):
        return _FORMAT_KEYS[found]
    queries = data.get("queries")
    if isinstance(queries, dict) and "relevant_docs" in data:
        return "llamaindex"
    topic = _first_mapping(data.get("topics"))
    if "placeholders" in _first_mapping(queries) or topic.keys() & {"query_groups", "queries"}:
        return "rre"
    return (
        "native"
        if native.list_key(data) or native.wrapper_key(data) or "queries" in data
        else "ranx"
    )


def _first_mapping(value: object) -> dict[str, Any]:
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
