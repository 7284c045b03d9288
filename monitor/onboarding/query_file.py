"""Writing the queries and grades that were made from a log or from documents."""

import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Literal, NamedTuple

import orjson
import yaml

from monitor.files.csv_file import csv_text
from monitor.model.errors import InputError, Problem

DEFAULT_SIZE = 200
_SUFFIXES = (".csv", ".yaml", ".yml", ".json", ".jsonl")


class Entry(NamedTuple):
    """A query to write, with its grades or its passage, if any, and its fields."""

    query: str
    grades: Mapping[str, int]
    fields: Mapping[str, str] = {}
    passage: str = ""


class QuerySet(NamedTuple):
    """Queries to write, the source of their grades, a line that sums them up, and notes."""

    entries: Sequence[Entry]
    labelled_by: Literal["clicks", "generated", "model-labelled"]
    summary: str
    notes: Sequence[str]


def draw(seed: int, text: str) -> float:
    """A number between 0 and 1 that the seed and the text decide, whatever the order of rows."""
    digest = blake2b(f"{seed} {text}".encode(errors="replace"), digest_size=6).digest()
    return (int.from_bytes(digest) + 0.5) / 2**48


def check_output(path: Path) -> None:
    """Refuses, before any work is done, a file that exists or whose format is unknown."""
    if os.path.lexists(path):
        raise InputError(Problem("exists already; delete it, or choose another name", path))
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(Problem(f"end the name in one of {', '.join(_SUFFIXES)}", path))


def file_text(made: QuerySet, path: Path) -> str:
    """The queries in the format that the path's suffix names."""
    entries, labelled_by, suffix = made.entries, made.labelled_by, path.suffix.lower()
    if suffix == ".csv":
        return csv_text(_rows(entries, labelled_by))
    records = [
        {"query": entry.query, **entry.fields}
        | ({"passages": [entry.passage]} if entry.passage else {"relevant": dict(entry.grades)})
        | ({"labelled_by": labelled_by} if entry.grades or entry.passage else {})
        for entry in entries
    ]
    return records_text(records, suffix)


def records_text(records: Sequence[object], suffix: str) -> str:
    """Entries of the native format, as JSON Lines, JSON or else YAML."""
    if suffix == ".jsonl":
        return "".join(f"{orjson.dumps(record).decode()}\n" for record in records)
    if suffix == ".json":
        return orjson.dumps(records, option=orjson.OPT_INDENT_2).decode() + "\n"
    return yaml.safe_dump(records, sort_keys=False, allow_unicode=True, width=1000)


def _rows(entries: Sequence[Entry], labelled_by: str) -> Iterator[Sequence[object]]:
    if entries[0].passage:
        yield ["query", "passage", "labelled_by"]
        yield from ([entry.query, entry.passage, labelled_by] for entry in entries)
        return
    fields = list(entries[0].fields)
    yield ["query", *fields, "docid", "rating", "labelled_by"]
    for entry in entries:
        start = [entry.query, *(entry.fields[name] for name in fields)]
        yield from ([*start, doc, grade, labelled_by] for doc, grade in entry.grades.items())
        if not entry.grades:
            yield [*start, None, None, None]
