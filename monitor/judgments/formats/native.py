"""Queries in YAML, JSON or JSON Lines: a list of them, or a mapping to their documents."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from monitor.judgments import columns, names
from monitor.judgments.cells import flattened
from monitor.judgments.columns import Kind, Records, Row, kind_of
from monitor.judgments.documents import add_judged
from monitor.judgments.parsed import Location, ParsedFile, Place, origin_of
from monitor.judgments.records import read_records
from monitor.judgments.values import (
    UnreadableError,
    as_typed,
    grade_of,
    list_of,
    mapping_of,
    quoted_list,
    text_of,
)

_NOT_QUERIES = {Kind.MAPPING, Kind.FLAG, Kind.FILE}
_MOST_HEADINGS = 50
# Settings of the whole set, which an export carries in its entries.
_SETTINGS = ("relevant_from", "retired_ids")
_INPUTS = ("inputs", "input", "vars", "request")
_RECORD_KEYS = {*_INPUTS, *names.QUERY_ID, *names.TURNS, "text"}
_QUERY_COLUMNS = ("query", "queries", "question", "questions", "userinput")
_LISTS = ("queries", "questions", "judgments", "judgements", "examples", "cases", "tests", "data")


def is_record(data: dict[str, Any]) -> bool:
    """Whether a mapping is one query."""
    if any(map(columns.last_question, (data, *map(data.get, _INPUTS)))):
        return True
    for key, value in data.items():
        if key in _INPUTS and isinstance(value, dict) and is_record(value):
            return True
        text = next(flattened(value), None) if key in names.TURNS else value
        if isinstance(text, str) and (names.normalise(key) in _RECORD_KEYS or _names_query(key)):
            return True
    return False


def is_one_query(parsed: ParsedFile, data: dict[str, Any]) -> bool:
    """Whether a whole file's mapping is one query, as in a JSON Lines file of one line."""
    chosen = parsed.source.columns.query
    value = columns.value_at(data, tuple(chosen.split("."))) if chosen else None
    return isinstance(value, str) or is_record(data)


def _names_query(key: str) -> bool:
    """A query's own text, as the key of its documents, is no name."""
    return names.is_query_name(key) and (" " not in key or names.normalise(key) in names.QUERY)


def is_by_column(data: dict[str, Any]) -> bool:
    """Whether a mapping holds a list for each column, as `Dataset.from_dict` takes it."""
    lengths = {len(value) if isinstance(value, list) else None for value in data.values()}
    texts = (data[key] for key in data if names.normalise(key) in _QUERY_COLUMNS)
    has_queries = any(isinstance(v, list) and v and isinstance(v[0], str) for v in texts)
    return len(data) > 1 and len(lengths) == 1 and has_queries


def query_lists(data: dict[str, Any], at: Location = ()) -> dict[Location, list[Any]]:
    """The list under a usual key such as `queries`, or else every list of queries at any depth."""
    for key in names.matching(_LISTS, data):
        if isinstance(data[key], list):
            return {(*at, key): data[key]}
    found: dict[Location, list[Any]] = {}
    for key, value in data.items():
        if isinstance(value, dict) and len(data) <= _MOST_HEADINGS:
            found |= query_lists(value, (*at, key))
        elif isinstance(value, list) and any(
            isinstance(v, dict) and is_record(v) for v in value[:1]
        ):
            found[(*at, key)] = value
    # Documents have a `text` too.
    named = {place: items for place, items in found.items() if _names_a_query(items)}
    return named or dict(islice(found.items(), 1))


def _names_a_query(items: list[Any]) -> bool:
    return any(not isinstance(item, dict) or any(map(_names_query, item)) for item in items[:1])


def read_native(parsed: ParsedFile, data: Any) -> None:
    """A list of queries, each with its documents."""
    lists: dict[Location, list[Any]]
    if not isinstance(data, dict):
        lists = {(): list_of(data, "a file of queries")}
    elif is_one_query(parsed, data):
        lists = {(): [data]}
    elif is_by_column(data):
        lists = {
            (): [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
        }
    elif lists := query_lists(data):
        for mark in names.matching(names.LABELLED_BY, data)[:1]:
            parsed.origin = origin_of(data[mark])
    else:
        raise UnreadableError(f"expected a list of queries, but found the keys {quoted_list(data)}")
    numbered = (((*at, n), item) for at, items in lists.items() for n, item in enumerate(items))
    _read_items(parsed, [(place, item) for place, item in numbered if item])


def read_rows(parsed: ParsedFile, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows with typed values, as Parquet and SQL give them."""
    parsed.format = name
    read_native(parsed, [as_typed(row) for row in rows])


def _read_items(parsed: ParsedFile, items: list[tuple[Location, Any]]) -> None:
    spellings: dict[str, str] = {}
    as_spelled: set[str] = set()
    rows: list[tuple[Place, Row]] = []
    for parsed.place, item in items:
        record = {"query": item} if isinstance(item, str) else mapping_of(item, "each query")
        if not record.keys() <= as_spelled:
            # `Query` in one entry and `query` in the next are the same key.
            record = {spellings.setdefault(k.strip().casefold(), k): v for k, v in record.items()}
            as_spelled.update(record)
        if not record.keys().isdisjoint(_SETTINGS):
            record = dict(record)
            least, retired = (record.pop(key, None) for key in _SETTINGS)
            parsed.retired.update(text_of(doc, "an id") for doc in list_of(retired, "retired ids"))
            if parsed.source.relevant_from is None:
                parsed.source = parsed.source._replace(relevant_from=grade_of(least))
        rows.append((parsed.place, record))
    if rows:
        parsed.place = rows[0][0]
        keys = [key for key in spellings.values() if key not in _SETTINGS]
        read_records(parsed, Records(keys, lambda: iter(rows)))


def read_ranx(parsed: ParsedFile, data: Any) -> None:
    """A mapping from each query to its documents and their grades."""
    by_query = mapping_of(data, "ranx qrels")
    if by_query and all(isinstance(v, dict) and is_record(v) for v in by_query.values()):
        _read_items(parsed, [((k,), {"id": k} | v) for k, v in by_query.items()])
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
        _read_items(parsed, [((k,), {"query": k, role: v}) for k, v in by_query.items()])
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
