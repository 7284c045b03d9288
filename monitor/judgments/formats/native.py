"""Queries in YAML, JSON or JSON Lines: a list of them, or a mapping to their documents."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from monitor.judgments import columns
from monitor.judgments.cells import flattened
from monitor.judgments.clues import is_query_name
from monitor.judgments.columns import Kind, Records, Row, kind_of
from monitor.judgments.documents import add_judged
from monitor.judgments.parsed import Location, ParsedFile, Place, origin_of
from monitor.judgments.records import read_records
from monitor.judgments.values import UnreadableError, as_typed, mapping_of, quote, quoted_list

_NOT_QUERIES = {Kind.MAPPING, Kind.FLAG, Kind.FILE}
_INPUTS = ("inputs", "input", "vars", "request")
_QUERY_COLUMNS = ("query", "queries", "question", "questions", "userinput")
_LISTS = ("queries", "questions", "judgments", "judgements", "examples", "cases", "tests", "data")


def is_record(data: dict[str, Any]) -> bool:
    """Whether a mapping is one query."""
    usual = (*columns.QUERY_ID, "text")
    return any(map(columns.last_question, (data, *map(data.get, _INPUTS)))) or any(
        isinstance(value, str) or (key in _INPUTS and isinstance(value, dict) and is_record(value))
        for key, value in data.items()
        if key in _INPUTS or columns.normalise(key) in usual or _names_query(key)
    )


def is_one_query(parsed: ParsedFile, data: dict[str, Any]) -> bool:
    """Whether a whole file's mapping is one query, as in a JSON Lines file of one line."""
    chosen = parsed.source.columns.query
    value = columns.value_at(data, tuple(chosen.split("."))) if chosen else None
    return isinstance(value, str) or is_record(data)


def _names_query(key: str) -> bool:
    """A query's own text, as the key of its documents, is no name."""
    return is_query_name(key) and (" " not in key or columns.normalise(key) in columns.QUERY)


def is_by_column(data: dict[str, Any]) -> bool:
    """Whether a mapping holds a list for each column, as `Dataset.from_dict` takes it."""
    lengths = {len(value) if isinstance(value, list) else None for value in data.values()}
    texts = (data[key] for key in data if columns.normalise(key) in _QUERY_COLUMNS)
    has_queries = any(isinstance(v, list) and v and isinstance(v[0], str) for v in texts)
    return len(data) > 1 and len(lengths) == 1 and has_queries


def list_key(data: dict[str, Any]) -> str | None:
    """The key under which a top-level mapping lists its queries."""
    usual = [key for key in columns.matching(_LISTS, data) if isinstance(data[key], list)]
    others = [key for key, value in data.items() if _lists_records(value)]
    # Documents have a `text` too.
    others.sort(key=lambda key: not any(map(_names_query, data[key][0])))
    return next(iter(usual), None) or next(iter(others), None)


def wrapper_key(data: dict[str, Any]) -> str | None:
    """The key of an inner mapping that lists the queries, as in `{dataset: {items: [...]}}`."""
    inner = ((key, value) for key, value in islice(data.items(), 20) if isinstance(value, dict))
    return next((key for key, value in inner if _groups(value)), None)


def read_native(parsed: ParsedFile, data: Any, at: Location = ()) -> None:
    """A list of queries, each with its documents."""
    if isinstance(data, dict) and is_one_query(parsed, data):
        data = [data]
    elif isinstance(data, dict) and is_by_column(data):
        data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    elif isinstance(data, dict):
        key = list_key(data)
        if key is None and (wrapper := wrapper_key(data)):
            read_native(parsed, data[wrapper], (*at, wrapper))
            return
        if key is None:
            raise UnreadableError(
                f"expected a list of queries, but found the keys {quoted_list(data)}"
            )
        for mark in columns.matching(columns.LABELLED_BY, data)[:1]:
            parsed.origin = origin_of(data[mark])
        if not columns.matching(_LISTS, [key]) and len(groups := _groups(data)) > 1:
            items = [((*at, *place), item) for group in groups for place, item in group]
            _read_items(parsed, items, (*at, key))
            return
        data, at = data[key], (*at, key)
    if not isinstance(data, list):
        raise UnreadableError(f"expected a list of queries, but found {quote(data)}")
    _read_items(parsed, [((*at, index), item) for index, item in enumerate(data) if item], at)


def _groups(data: dict[str, Any]) -> list[list[tuple[Location, Any]]]:
    """Queries listed under several headings, such as `easy` and `hard`."""
    lists = {key: value for key, value in data.items() if _lists_records(value)}
    return [
        [((key, index), item) for index, item in enumerate(items) if item]
        for key, items in lists.items()
        if any(_names_query(name) or name in _INPUTS for name in items[0])
    ]


def read_rows(parsed: ParsedFile, rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows with typed values, as Parquet and SQL give them."""
    read_native(parsed, [as_typed(row) for row in rows])


def _read_items(parsed: ParsedFile, items: list[tuple[Location, Any]], at: Location) -> None:
    spellings: dict[str, str] = {}
    as_spelled: set[str] = set()
    rows: list[tuple[Place, Row]] = []
    for parsed.place, item in items:
        record = {"query": item} if isinstance(item, str) else mapping_of(item, "each query")
        if not record.keys() <= as_spelled:
            # `Query` in one entry and `query` in the next are the same key.
            record = {spellings.setdefault(k.strip().casefold(), k): v for k, v in record.items()}
            as_spelled.update(record)
        rows.append((parsed.place, record))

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
    kinds = {kind_of(value) for value in islice(by_query.values(), 100)}
    are_queries = not (keyed_by_text or parsed.source.queries or kinds & _NOT_QUERIES)
    are_queries = are_queries and bool(kinds & {Kind.PHRASE, Kind.PROSE})
    texts = (item for value in by_query.values() for item in flattened(value))
    if keyed_by_text and any(kind_of(item) is Kind.PROSE for item in islice(texts, 100)):
        # A lone sentence for each query is its answer; a list of them is its passages.
        role = "relevant" if any(isinstance(v, list) for v in by_query.values()) else "answer"
        _read_items(parsed, [((k,), {"query": k, role: v}) for k, v in by_query.items()], ())
        return
    parsed.format = "queries" if are_queries else parsed.format
    for key, value in by_query.items():
        parsed.place = (key,)
        if parsed.queries_only or are_queries:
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
