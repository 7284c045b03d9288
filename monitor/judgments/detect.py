"""Tells a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from monitor.files.tables import PARQUET, WORKBOOKS, parquet_rows
from monitor.files.text import decode, detect_encoding, read_bytes
from monitor.judgments.formats import exports, native, table, topics, trec
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.formats.workbook import read_workbook
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.source import Content
from monitor.judgments.values import UnreadableError, quote

_TEXT_READERS: dict[str, Callable[[ParsedFile, str], None]] = {
    "csv": table.read_delimited,
    "trec": trec.read_qrels,
    "ranklib": trec.read_ranklib,
    "lines": trec.read_lines,
    "topics": topics.read_topics,
    "smart": topics.read_smart_topics,
}
_TREE_READERS: dict[str, Callable[[ParsedFile, Any], None]] = {
    "native": native.read_native,
    "ranx": native.read_ranx,
    "quepid": exports.read_quepid,
    "rre": exports.read_rre,
    "rank_eval": exports.read_rank_eval,
    "workbench": exports.read_workbench,
    "llamaindex": exports.read_llamaindex,
    "vertex": exports.read_vertex,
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
_TABLE_SUFFIXES = {".csv", ".tsv"}
_TREE_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".ndjson"}
_TREE_START = re.compile(
    r"\[(?![\w ]+\] +\w)|\{|/[/*]|---|%YAML|-( |$)|[\w\"' -]+:\s*($|[\[{])|labell?ed_by:"
)
_NOT_ASCII = re.compile(r".{0,30}[^\0-\x7f].*")
# A comma of prose has a space after it.
_CELL_COMMA = re.compile(r",\S")
_MARKUP = re.compile(r"<(!--|(!doctype|\?xml|html|head|body|div|h1|meta|script|title)\b)", re.I)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_CONTENT_LINE = re.compile(r"^[^\S\n]*[^\s#].{0,999}", re.MULTILINE)


def read_file(parsed: ParsedFile, chosen: str | None, content: Content | None = None) -> None:
    """Reads the content, or else `parsed.path`, in the chosen format or the one it seems to be."""
    with parsed.reading():
        content = read_bytes(parsed.path) if content is None else content
        if not isinstance(content, bytes):
            native.read_rows(parsed, "rows", content)
        elif chosen == "xlsx" or content.startswith(WORKBOOKS):
            read_workbook(parsed, content)
        elif chosen == "parquet" or content.startswith(PARQUET):
            native.read_rows(parsed, "Parquet", parquet_rows(content, parsed.path))
        else:
            _read_text(parsed, _decoded(parsed, content), chosen)


def _decoded(parsed: ParsedFile, content: bytes) -> str:
    """The text, with a warning that shows a line of it if its encoding was a guess."""
    encoding = parsed.source.encoding or detect_encoding(content, parsed.path)
    text = decode(content, parsed.path, encoding)
    is_guess = not parsed.source.encoding and not encoding.upper().startswith("UTF")
    if is_guess and (sample := _NOT_ASCII.search(text)):
        shown = quote(sample[0])
        message = f"read as {encoding}, which gives {shown}; if that is wrong, set `encoding`"
        parsed.note(message, text.count("\n", 0, sample.start()) + 1)
    # Files that were joined with `cat` keep the byte order mark of each.
    text = text.replace("\n\ufeff", "\n")
    return _FENCE.sub("", text) if text[:100].lstrip().startswith("```") else text


def _read_text(parsed: ParsedFile, text: str, chosen: str | None) -> None:
    lines = [line[0] for line in islice(_CONTENT_LINE.finditer(text), 5)]
    if not lines:
        return
    # Quepid exports tables as well as JSON.
    kind = _text_format(parsed, text, lines) if chosen in (None, "quepid") else chosen
    if kind in _TEXT_READERS:
        _TEXT_READERS[kind](parsed, text)
        return
    tree = parse_json_or_yaml(text, parsed.path)
    parsed.format, parsed.locate = tree.syntax, tree.line
    if tree.data:
        _TREE_READERS[chosen or _tree_format(parsed, tree.data)](parsed, tree.data)


def _text_format(parsed: ParsedFile, text: str, lines: list[str]) -> str:
    """`lines` are the first few that are neither blank nor comments."""
    first = lines[0].lstrip()
    if first.startswith("<") and trec.TOPIC.search(text):
        return "topics"
    if _MARKUP.match(first):
        raise UnreadableError("this is a web page or XML, not judgments; is it a sign-in page?")
    if first.startswith(".I "):
        return "smart"
    if not parsed.queries_only and all(map(trec.QRELS_LINE.fullmatch, lines[:2])):
        return "csv" if parsed.source.columns.has_positions else "trec"
    suffixes = {suffix.lower() for suffix in parsed.path.suffixes}
    is_table = bool(suffixes & _TABLE_SUFFIXES)
    if _TREE_START.match(first) and not is_table:
        return "tree"
    likeness, header_at, separator = table.find_layout(parsed, text)
    if likeness > 1:
        return "csv"
    if _TREE_START.match(first) or suffixes & _TREE_SUFFIXES:
        return "tree"
    # In a list of queries, a later line that happens to be a usual name is no header.
    if likeness and table.find_layout(parsed, first).likeness:
        return "csv"
    if parsed.queries_only:
        return "lines"
    is_titled = likeness and is_table and separator in text.split("\n", header_at)[header_at - 1]
    return _format_without_header(parsed, lines) or ("csv" if is_titled else "lines")


def _format_without_header(parsed: ParsedFile, lines: list[str]) -> str | None:
    separator = table.common_separator(lines)
    if separator and parsed.source.columns.has_positions:
        return "csv"
    if trec.RANKLIB_LINE.fullmatch(lines[0]):
        return "ranklib"
    if any(trec.QRELS_LINE.fullmatch(line) or trec.RUN_LINE.fullmatch(line) for line in lines[:2]):
        return "trec"
    has_ids = all(re.match(r"\s*\S*\d", line) for line in lines[1:] or lines)
    needs_no_text = parsed.source.queries or not parsed.needs_text
    if (has_ids or needs_no_text) and all(map(trec.SHORT_LINE.fullmatch, lines[1:] or lines)):
        return "trec"
    if has_ids and all(map(trec.TABBED_LINE.fullmatch, lines)):
        return "lines"
    is_table = separator and (separator != "," or all(map(_CELL_COMMA.search, lines)))
    return "csv" if is_table else None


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
    return "native" if "queries" in data or native.query_lists(data) else "ranx"


def _first_mapping(value: object) -> dict[str, Any]:
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
