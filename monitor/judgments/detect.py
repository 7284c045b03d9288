"""Tells a file's format from its content, and hands it to that format's reader.

Most readers are imported on use, as they take longer to import than a small file takes to score.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from monitor.files.tables import PARQUET, WORKBOOKS, parquet_rows
from monitor.files.text import UTF_8, UTF_16, decode, encoding_of, read_bytes
from monitor.judgments.formats import trec
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.source import Content
from monitor.judgments.values import UnreadableError, quote

_TREE = "tree"
_TABLE_SUFFIXES = {".csv", ".tsv"}
_TREE_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".ndjson"}
_TREE_START = re.compile(
    r"\[(?![\w ]+\] +\w)|\{|/[/*]|---|%YAML|-( |$)|[\w\"' -]+:\s*($|[\[{])|labell?ed_by:"
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
# A comma of prose has a space after it.
_CELL_COMMA = re.compile(r",\S")
_MARKUP = re.compile(
    r"<(!--|(!doctype|\?xml|html|head|body|div|h1|meta|script|title)\b)", re.IGNORECASE
)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_TITLE_LINES = 4
_HEAD = 1 << 16


def read_file(parsed: ParsedFile, chosen: str | None, content: Content | None = None) -> None:
    """Reads the content, or else `parsed.path`, in the chosen format or the one it seems to be."""
    with parsed.reading():
        content = read_bytes(parsed.path) if content is None else content
        if not isinstance(content, bytes):
            _read_rows(parsed, "rows", content)
            return
        if chosen == "xlsx" or content.startswith(WORKBOOKS):
            from monitor.judgments.formats.workbook import read_workbook

            read_workbook(parsed, content)
            return
        if chosen == "parquet" or content.startswith(PARQUET):
            _read_rows(parsed, "Parquet", parquet_rows(content, parsed.path))
            return
        # Files that were joined with `cat` keep the byte order mark of each.
        text = _decoded(parsed, content).replace("\n\ufeff", "\n")
        text = _FENCE.sub("", text) if text[:_HEAD].lstrip().startswith("```") else text
        del content
        _read_text(parsed, text, chosen)


def _read_rows(parsed: ParsedFile, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
    from monitor.judgments.formats.native import read_rows

    parsed.format = name
    read_rows(parsed, rows)


def _read_text(parsed: ParsedFile, text: str, chosen: str | None) -> None:
    kind = chosen if chosen in ("csv", "trec", "ranklib") else _text_format(parsed, text)
    if chosen and not (chosen == "quepid" and kind):  # Quepid exports tables as well as JSON
        kind = chosen
    match kind:
        case None:
            pass
        case "trec":
            trec.read_qrels(parsed, text)
        case "ranklib":
            trec.read_ranklib(parsed, text)
        case "lines":
            trec.read_lines(parsed, text)
        case "topics" | "smart":
            from monitor.judgments.formats.topics import read_smart_topics, read_topics

            (read_topics if kind == "topics" else read_smart_topics)(parsed, text)
        case "csv":
            from monitor.judgments.formats.table import read_delimited

            read_delimited(parsed, text)
        case _:
            from monitor.judgments.detect_tree import read_tree

            read_tree(parsed, text, chosen)


def _decoded(parsed: ParsedFile, content: bytes) -> str:
    """The text, with a warning that shows a line of it if its encoding was a guess."""
    encoding = parsed.source.encoding or encoding_of(content)
    text = decode(content, parsed.path, encoding)
    guessed = not parsed.source.encoding and encoding not in (UTF_8, UTF_16)
    if guessed and (sample := _NOT_ASCII.search(text)):
        start = max(text.rfind("\n", 0, sample.start()) + 1, sample.start() - 30)
        line = text[start : start + 200].partition("\n")[0]
        message = f"read as {encoding}, which gives {quote(line)}; if that is wrong, set `encoding`"
        parsed.note(message, text.count("\n", 0, start) + 1)
    return text


def _text_format(parsed: ParsedFile, text: str) -> str | None:
    """None for a file with nothing in it."""
    head = text[:_HEAD].lstrip()
    lines = [line[:1000] for line in head.split("\n") if line.strip() and line.lstrip()[0] != "#"][
        :5
    ]
    if not lines:
        return _TREE if len(text) > _HEAD else None
    if head.startswith("<") and trec.TOPIC.search(head):
        return "topics"
    if _MARKUP.match(head):
        raise UnreadableError("this is a web page or XML, not judgments; is it a sign-in page?")
    if lines[0].startswith(".I "):
        return "smart"
    if parsed.source.columns.has_positions and not parsed.queries_only:
        from monitor.judgments.formats.table import common_separator

        if common_separator(lines):
            return "csv"
    like_qrels = [bool(trec.QRELS_LINE.fullmatch(line)) for line in lines]
    if not parsed.queries_only and like_qrels[0] and sum(like_qrels) * 2 > len(lines):
        return "trec"
    return _format_by_layout(parsed, text, lines)


def _format_by_layout(parsed: ParsedFile, text: str, lines: list[str]) -> str:
    suffixes = {suffix.lower() for suffix in parsed.path.suffixes}
    starts_as_tree = _TREE_START.match(lines[0].lstrip())
    if starts_as_tree and not suffixes & _TABLE_SUFFIXES:
        return _TREE
    from monitor.judgments.formats.table import find_layout

    likeness, header_at, separator = find_layout(parsed, text)
    if likeness > 1:
        return "csv"
    if starts_as_tree or suffixes & _TREE_SUFFIXES:
        return _TREE
    # In a list of queries, a later line that happens to be a usual name is no header.
    has_header = bool(likeness and find_layout(parsed, lines[0]).likeness)
    if parsed.queries_only:
        return "csv" if has_header else "lines"
    header = text[:_HEAD].split("\n")[header_at - 1]
    is_titled = bool(likeness and suffixes & _TABLE_SUFFIXES) and (
        separator in header or (header_at <= _TITLE_LINES and header.lower().startswith("que"))
    )
    return _line_format(parsed, lines, has_header=has_header or is_titled)


def _line_format(parsed: ParsedFile, lines: list[str], *, has_header: bool) -> str:
    from monitor.judgments.formats.table import common_separator, find_layout

    if trec.RANKLIB_LINE.fullmatch(lines[0]):
        return "ranklib"
    if trec.RUN_LINE.fullmatch(lines[0]):
        raise UnreadableError(f"{trec.IS_A_RUN}; judgments come first, and the run second")
    if any(map(trec.QRELS_LINE.fullmatch, lines[:2])):
        return "trec"
    named = len(lines) > 1 and find_layout(parsed, ",".join(lines[0].split())).likeness > 2
    if (parsed.source.queries or named) and trec.SHORT_LINE.fullmatch(lines[-1]):
        return "trec"
    has_ids = not parsed.needs_text or all(line.split()[0][-1].isdigit() for line in lines)
    if has_ids and all(map(trec.SHORT_LINE.fullmatch, lines)):
        return "trec"
    if all(map(trec.TABBED_LINE.fullmatch, lines)) and all(map(_starts_with_id, lines)):
        return "lines"
    separator = common_separator(lines)
    is_table = separator and (separator != "," or all(map(_CELL_COMMA.search, lines)))
    return "csv" if is_table or has_header else "lines"


def _starts_with_id(line: str) -> bool:
    return any(map(str.isdigit, line.partition("\t")[0]))
