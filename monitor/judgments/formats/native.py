"""Queries in YAML, JSON or JSON Lines: a list of them, or a mapping to their documents."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from monitor.judgments import columns
from monitor.judgments.columns import Records, Row
from monitor.judgments.documents import add_judged
from monitor.judgments.parsed import Location, ParsedFile, Place, origin_of
from monitor.judgments.records import read_records
from monitor.judgments.values import UnreadableError, as_typed, mapping_of, quote, quoted_list

_LISTS = ("queries", "questions", "judgments", "judgements", "examples", "cases", "tests", "data")


def is_record(data: dict[str, Any]) -> bool:
    """Whether a mapping is one query."""
    keys = columns.matching((*columns.QUERY, *columns.QUERY_ID, "text"), data)
    return any(isinstance(data[key], str) for key in keys)


def list_key(data: dict[str, Any]) -> str | None:
    """The key under which a top-level mapping lists its queries."""
    usual = [key for key in columns.matching(_LISTS, data) if isinstance(data[key], list)]
    others = (key for key, value in data.items() if _lists_records(value))
    return next(iter(usual), None) or next(others, None)


def read_native(parsed: ParsedFile, data: Any) -> None:
    """A list of queries, each with its documents."""
    at: Location = ()
    if isinstance(data, dict) and is_record(data):
        data = [data]
    elif isinstance(data, dict):
        key = list_key(data)
        if key is None:
            raise UnreadableError(
                f"expected a list of queries, but found the keys {quoted_list(data)}"
            )
        for mark in columns.matching(columns.LABELLED_BY, data)[:1]:
            parsed.origin = origin_of(data[mark])
        data, at = data[key], (key,)
    if not isinstance(data, list):
        raise UnreadableError(f"expected a list of queries, but found {quote(data)}")
    _read_items(parsed, [((*at, index), item) for index, item in enumerate(data) if item], at)


def read_rows(parsed: ParsedFile, rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows with typed values, as Parquet and SQL give them."""
    read_native(parsed, [as_typed(row) for row in rows])


def _read_items(parsed: ParsedFile, items: list[tuple[Location, Any]], at: Location) -> None:
    spellings: dict[str, str] = {}
    rows: list[tuple[Place, Row]] = []
    for parsed.place, item in items:
        record = {"query": item} if isinstance(item, str) else mapping_of(item, "each query")
        # `Query` in one entry and `query` in the next are the same key.
        row = {spellings.setdefault(key.strip().casefold(), key): v for key, v in record.items()}
        rows.append((parsed.place, row))

    def records() -> Iterator[tuple[Place, Row]]:
        return iter(rows)

    if rows:
        parsed.place = (*at, 0)
        read_records(parsed, Records(list(spellings.values()), records))


def _lists_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(v, dict) and is_record(v) for v in value[:1])


def read_ranx(parsed: ParsedFile, data: Any) -> None:
    """A mapping from each query to its documents and their grades."""
    by_query = mapping_of(data, "ranx qrels")
    if by_query and all(isinstance(v, dict) and is_record(v) for v in by_query.values()):
        _read_items(parsed, [((k,), {"id": k} | v) for k, v in by_query.items()], ())
        return
    parsed.format = "ranx qrels"
    keyed_by_text = parsed.source.queries is None and any(" " in key for key in by_query)
    for key, value in by_query.items():
        parsed.place = (key,)
        if parsed.queries_only:
            parsed.query(key, value)
        else:
            add_judged(parsed, parsed.query(*(("", key) if keyed_by_text else (key, ""))), value)
    parsed.place = None
    grades = (grade for entry in parsed.entries.values() for grade in entry.grades.values())
    if not (parsed.source.format or keyed_by_text or all(grade.is_integer() for grade in grades)):
        raise UnreadableError(
            "this looks like a run (documents with scores), not judgments; if the fractions are "
            "grades, set `format: ranx`"
        )
