"""Sampling the passages of documents, and probes that must each find one of them."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from monitor.files.tables import stream_rows
from monitor.files.text import MIB, decode, read_bytes
from monitor.judgments.values import folded
from monitor.model.errors import InputError, Problem
from monitor.onboarding.document_files import MARKED_UP, SUFFIXES, Excerpt, excerpts_of, files_in
from monitor.onboarding.named_columns import cell_text, find_columns, flattened, header_with
from monitor.onboarding.probes import ENOUGH_PROBES, USUAL, opening_words, probes_from_table
from monitor.onboarding.query_file import Entry, QuerySet, draw
from monitor.text import counted, listed

_LARGEST_FILE = 16 * MIB
# Documents read for each query wanted, as some hold no prose of their own.
_SPARES = 2


class DocumentSource(NamedTuple):
    """A folder, one file, or a table whose `columns` may be named. `size` queries are wanted."""

    path: Path
    size: int
    seed: int
    columns: Mapping[str, str]
    encoding: str | None

    @property
    def is_table(self) -> bool:
        return not self.path.is_dir() and self.path.suffix.lower() not in MARKED_UP


def probes_from(source: DocumentSource) -> QuerySet:
    """A table's probes are judged by id, and the others by passage."""
    if source.is_table:
        return probes_from_table(*source)
    excerpts, notes = sample_passages(source)
    # Opening words reward exact matching, so they are used only where headings are too few.
    asked = [(excerpt.heading, excerpt.text) for excerpt in excerpts if excerpt.heading]
    by = "heading"
    if len(entries := unique_entries(asked)) < min(source.size, ENOUGH_PROBES):
        by, taken = "heading or opening words", {entry.passage for entry in entries}
        rest = [(opening_words(text), text) for text, _ in excerpts if text not in taken]
        entries = unique_entries(asked + rest)
    if not (entries := entries[: source.size]):
        raise InputError(Problem("every passage starts as another does", source.path))
    summary = f"{counted(len(entries), 'probe')} by {by}, each judged by a passage"
    return QuerySet(entries, "generated", summary, notes)


def unique_entries(asked: list[tuple[str, str]]) -> list[Entry]:
    """An entry for each query with its passage, unless the query also asks for another."""
    uses = Counter(folded(query) for query, _ in asked)
    return [Entry(q, {}, passage=text) for q, text in asked if q and uses[folded(q)] == 1]


def sample_passages(source: DocumentSource) -> tuple[list[Excerpt], list[str]]:
    """Passages in random order, one from each document in turn, and notes on what was left out."""
    notes: list[str] = []
    read = _read_table(source) if source.is_table else _read_files(source, notes)
    documents = list(islice(filter(None, read), _SPARES * source.size))
    uses = Counter(excerpt.text for excerpt in chain(*documents))
    shuffled = (sorted(own, key=lambda e: draw(source.seed, e.text)) for own in documents)
    # What several documents say is a footer or a notice, unless they say nothing else.
    in_turn = list(filter(None, chain(*zip_longest(*shuffled))))
    excerpts = [e for e in in_turn if uses[e.text] == 1] or list(dict.fromkeys(in_turn))
    if not excerpts:
        kinds = "; name its column with --columns text=NAME" if source.is_table else ""
        message = f"found no paragraph of text{kinds or ' in a Markdown, text or HTML file'}"
        raise InputError(Problem("; ".join([message, *notes]), source.path))
    return excerpts, notes


def _read_files(source: DocumentSource, notes: list[str]) -> Iterator[list[Excerpt]]:
    if source.columns:
        raise InputError("--columns is for a table of documents, not for their own files")
    root = source.path
    found = list(files_in(root)) if root.is_dir() else [root]
    paths = [path for path in found if path.suffix.lower() in SUFFIXES]
    if others := sorted({path.suffix.lower() for path in found} - {*SUFFIXES, ""}):
        notes.append(f"skipped the files that end in {listed(others, 5)}")
    for path in sorted(paths, key=lambda p: draw(source.seed, p.relative_to(root).as_posix())):
        try:
            text = decode(read_bytes(path, limit=_LARGEST_FILE), path, source.encoding)
        except InputError as error:
            notes += [f"skipped {problem}" for problem in error.problems]
        else:
            yield excerpts_of(text, path.suffix)


def _read_table(source: DocumentSource) -> Iterator[list[Excerpt]]:
    is_header = header_with("text", USUAL, source.columns)
    rows = map(flattened, stream_rows(source.path, encoding=source.encoding, is_header=is_header))
    texts = (row.get(find_columns(row, USUAL, source.columns).get("text", "\0")) for row in rows)
    most = _SPARES * source.size
    for text in heapq.nsmallest(most, map(cell_text, texts), lambda t: draw(source.seed, t)):
        yield excerpts_of(text, ".md")
