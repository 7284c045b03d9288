"""Tells a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Callable
from typing import Any

from monitor.files.tables import PARQUET, parquet_rows
from monitor.files.text import decode, read_bytes
from monitor.judgments.columns import not_judgments
from monitor.judgments.formats import native, trec, workbook
from monitor.judgments.formats.exports import (
    read_llamaindex,
    read_quepid,
    read_rank_eval,
    read_rre,
    read_vertex,
    read_workbench,
)
from monitor.judgments.formats.native import read_ranx
from monitor.judgments.formats.table import find_layout, read_delimited
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.source import Content
from monitor.judgments.values import UnreadableError

_TREE_READERS: dict[str, Callable[[ParsedFile, Any], None]] = {
    "native": native.read_native,
    "quepid": read_quepid,
    "rre": read_rre,
    "rank_eval": read_rank_eval,
    "workbench": read_workbench,
    "llamaindex": read_llamaindex,
    "ranx": read_ranx,
    "vertex": read_vertex,
}
_TEXT_READERS: dict[str, Callable[[ParsedFile, str], None]] = {
    "csv": read_delimited,
    "trec": trec.read_qrels,
    "ranklib": trec.read_ranklib,
    "topics": trec.read_topics,
    "lines": trec.read_lines,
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
_TREE = "tree"
_TREE_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".ndjson"}
_TREE_START = re.compile(r"[\[{]|---|%YAML|-( |$)|[\w\"' -]+:\s*($|[\[{])|labell?ed_by:")
_NAMED_AS_QUERIES = re.compile(r"quer|question|searches|keywords", re.IGNORECASE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_HEAD = 1 << 16


def read_file(parsed: ParsedFile, chosen: str | None, content: Content | None = None) -> None:
    """Reads the content, or else `parsed.path`, in the chosen format or the one it seems to be."""
    with parsed.reading():
        content = read_bytes(parsed.path) if content is None else content
        if not isinstance(content, bytes):
            parsed.format = "rows"
            native.read_rows(parsed, content)
            return
        if chosen == "xlsx" or content.startswith(workbook.SIGNATURES):
            workbook.read_workbook(parsed, content)
            return
        if content.startswith(PARQUET):
            parsed.format = "Parquet"
            native.read_rows(parsed, parquet_rows(content, parsed.path))
            return
        # Files that were joined with `cat` keep the byte order mark of each.
        text = decode(content, parsed.path, parsed.source.encoding).replace("\n\ufeff", "\n")
        text = _FENCE.sub("", text) if text[:_HEAD].lstrip().startswith("```") else text
        del content
        kind = chosen if chosen in _TEXT_READERS else _text_format(parsed, text)
        if kind in _TEXT_READERS and (chosen not in _TREE_READERS or chosen == "quepid"):
            _TEXT_READERS[kind](parsed, text)
        elif kind or chosen:
            _read_tree(parsed, text, chosen)


def _read_tree(parsed: ParsedFile, text: str, chosen: str | None) -> None:
    tree = parse_json_or_yaml(text, parsed.path)
    parsed.format, parsed.locate = tree.syntax, tree.line
    if tree.data:
        _TREE_READERS[chosen or _tree_format(tree.data)](parsed, tree.data)


def _text_format(parsed: ParsedFile, text: str) -> str | None:
    """None for a file with nothing in it."""
    head = text[:_HEAD].lstrip()
    lines = [line[:1000] for line in head.split("\n") if line.strip() and line.lstrip()[0] != "#"][
        :5
    ]
    if not lines:
        return _TREE if len(text) > _HEAD else None
    if head.startswith("<") and trec.TOPIC.search(head):
        return _queries_only(parsed, "topics", "TREC topics")
    like_qrels = [bool(trec.QRELS_LINE.fullmatch(line)) for line in lines]
    if not parsed.queries_only and like_qrels[0] and sum(like_qrels) * 2 > len(lines):
        return "trec"
    likeness = find_layout(parsed, text).likeness
    suffixes = {suffix.lower() for suffix in parsed.path.suffixes}
    if _TREE_START.match(lines[0].lstrip()) and not (likeness > 1 and suffixes & {".csv", ".tsv"}):
        return _TREE
    if likeness > 1:
        return "csv"
    if suffixes & _TREE_SUFFIXES:
        return _TREE
    if parsed.queries_only:
        return "csv" if likeness and find_layout(parsed, lines[0]).likeness else "lines"
    return _line_format(parsed, lines, has_header=bool(likeness))


def _line_format(parsed: ParsedFile, lines: list[str], *, has_header: bool) -> str:
    if trec.RANKLIB_LINE.fullmatch(lines[0]):
        return "ranklib"
    if trec.RUN_LINE.fullmatch(lines[0]):
        raise UnreadableError(f"{trec.IS_A_RUN}; judgments come first, and the run second")
    if any(map(trec.QRELS_LINE.fullmatch, lines[:2])):
        return "trec"
    named = len(lines) > 1 and find_layout(parsed, ",".join(lines[0].split())).likeness > 2
    if (parsed.source.queries or named) and trec.SHORT_LINE.fullmatch(lines[-1]):
        return "trec"
    if has_header:
        return "csv"
    if all(map(trec.TABBED_LINE.fullmatch, lines)):
        return _queries_only(parsed, "lines", "queries with their ids, or rows with no header")
    tabular = any(all(mark in line for line in lines) for mark in ",;\t")
    return "lines" if _NAMED_AS_QUERIES.search(parsed.path.name) and not tabular else "csv"


def _queries_only(parsed: ParsedFile, kind: str, what: str) -> str:
    if not parsed.queries_only:
        raise not_judgments(what)
    return kind


def _tree_format(data: Any) -> str:
    if not isinstance(data, dict):
        return "vertex" if "queryEntry" in _first_mapping(data) else "native"
    if native.is_record(data):
        return "native"
    if found := next((key for key in _FORMAT_KEYS if key in data), None):
        return _FORMAT_KEYS[found]
    queries = data.get("queries")
    if isinstance(queries, dict) and "relevant_docs" in data:
        return "llamaindex"
    topic = _first_mapping(data.get("topics"))
    if "placeholders" in _first_mapping(queries) or topic.keys() & {"query_groups", "queries"}:
        return "rre"
    return "native" if native.list_key(data) or "queries" in data else "ranx"


def _first_mapping(value: object) -> dict[str, Any]:
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
