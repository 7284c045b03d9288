"""The two CSV files: a pool to be graded, and a model's labels."""

import csv
import io
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from monitor.files.csv_file import csv_text, unguard
from monitor.files.text import MAX_BYTES, read_text
from monitor.judgments.names import AS_PASSAGE
from monitor.judgments.values import unpadded
from monitor.labelling.pool import Candidate, Pair, PoolItem, as_passage
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments, Query

# The first three are those that Quepid imports.
PAIR_COLUMNS = ["query", "docid", "rating", "query_id"]
_POOL_COLUMNS = [*PAIR_COLUMNS, "doc_title", "doc_text", "best_rank", "seen", "effect", "judged_as"]
_SEPARATORS = ",;\t"
log = logging.getLogger(__name__)
_MARK = "model-labelled: "
_LABEL_COLUMNS = [*PAIR_COLUMNS, "labelled_by"]
_PASSAGE_LABEL_COLUMNS = [*PAIR_COLUMNS, AS_PASSAGE, "labelled_by"]
_LONGEST_HEADER = 100
# Excel breaks the row at a cell of over 32,767 characters.
_LONGEST_CELL = 20_000


def pair_cells(item: PoolItem, grade: float | None) -> list[object]:
    """A query that is known by its text gets no id, so the row still fits once it is given one."""
    query_id = "" if item.query_id == item.query else item.query_id
    return [item.query, item.doc_id, _plain(grade), query_id]


def _plain(grade: float | None) -> float | None:
    return int(grade) if grade is not None and grade == int(grade) else grade


def _passage_cell(judgments: Judgments, item: PoolItem) -> str:
    return as_passage(judgments, item)[:_LONGEST_CELL]


def pool_csv(candidates: Iterable[Candidate], judgments: Judgments) -> str:
    def row(one: Candidate) -> list[object]:
        figures = one.best_rank, round(one.seen, 2), round(one.effect, 6), _plain(one.judged_as)
        passage = [_passage_cell(judgments, one)] if judgments.passages else []
        return [*pair_cells(one, None), one.title, one.text[:_LONGEST_CELL], *figures, *passage]

    columns = [*_POOL_COLUMNS, AS_PASSAGE] if judgments.passages else _POOL_COLUMNS
    return csv_text([columns, *map(row, candidates)])


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a file that `pool` or `judge` wrote, perhaps saved by a spreadsheet since."""
    csv.field_size_limit(MAX_BYTES)
    text = read_text(path)
    separator = max(_SEPARATORS, key=text.partition("\n")[0].count)
    reader = csv.DictReader(io.StringIO(text), delimiter=separator, restval="")
    if not set(PAIR_COLUMNS) <= set(reader.fieldnames or ()):
        message = f"this is not a file from `pool`: it lacks one of {', '.join(PAIR_COLUMNS)}"
        raise InputError(Problem(message, path, 1))
    for row in reader:
        yield reader.line_num, {name: unguard(cell).strip() for name, cell in row.items() if name}


class QueryFinder:
    """Finds a row's query: by its id, also if a spreadsheet dropped its zeros, or by its text."""

    def __init__(self, judgments: Judgments) -> None:
        queries = judgments.queries
        self._by_id = {unpadded(q.id): q for q in queries} | {q.id: q for q in queries}
        self._by_text = {query.text: query for query in reversed(queries)}

    def find(self, row: dict[str, str]) -> Query | None:
        return self._by_id.get(row["query_id"]) or self._by_text.get(row["query"])


def read_pool(path: Path, judgments: Judgments) -> list[PoolItem]:
    """The rows that nobody has rated, in the file's order."""
    finder, items = QueryFinder(judgments), {}
    for line, row in read_rows(path):
        if row["rating"] or not row["docid"]:
            continue
        if (query := finder.find(row)) is None:
            message = f"the monitor has no query {row['query']!r}; check --monitor, or pool again"
            raise InputError(Problem(message, path, line))
        shown = (
            row["docid"],
            row.get("doc_title", ""),
            row.get(AS_PASSAGE) or row.get("doc_text", ""),
        )
        items[query.id, row["docid"]] = PoolItem(query.id, query.text, *shown)
    return list(items.values())


class Label(NamedTuple):
    """A row of the labels file. If it is not `graded`, the model was asked and gave no grade."""

    pair: Pair
    graded: bool
    labelled_by: str

    @property
    def model(self) -> str | None:
        return self.labelled_by.removeprefix(_MARK) if self.labelled_by.startswith(_MARK) else None


def is_labels_file(path: Path) -> bool:
    return _header(path) in (_LABEL_COLUMNS, _PASSAGE_LABEL_COLUMNS)


def _header(path: Path) -> list[str]:
    if not path.is_file():
        return []
    with path.open("rb") as file:
        return file.readline(_LONGEST_HEADER).decode(errors="replace").rstrip().split(",")


def read_labels(path: Path, judgments: Judgments) -> list[Label]:
    finder = QueryFinder(judgments)
    return [
        Label((query.id, row["docid"]), bool(row["rating"]), row["labelled_by"])
        for _, row in read_rows(path)
        if (query := finder.find(row))
    ]


class LabelsFile:
    """The file of a model's labels. It grows a row at a time, so a kill loses no paid answer.

    Any other kind of file is refused. A new one is created with its first row.
    """

    def __init__(self, path: Path, model: str, judgments: Judgments) -> None:
        self.path, self.model, self._judgments = path, model, judgments
        self._columns = _PASSAGE_LABEL_COLUMNS if judgments.passages else _LABEL_COLUMNS
        with self._reporting():
            if self._is_new():
                self._check_writable()
            elif _header(path) in (self._columns, _PASSAGE_LABEL_COLUMNS):
                self._columns = _header(path)
                self._repair_last_row()
            elif is_labels_file(path):
                message = "this file has no column for passages; name another with -o"
                raise InputError(Problem(message, path))
            else:
                message = (
                    "`judge` did not write this file, and leaves it alone; name another with -o"
                )
                raise InputError(Problem(message, path))

    def labels(self) -> list[Label]:
        return [] if self._is_new() else read_labels(self.path, self._judgments)

    def add(self, item: PoolItem, grade: float | None) -> None:
        passage = [_passage_cell(self._judgments, item)] if AS_PASSAGE in self._columns else []
        row = [*pair_cells(item, grade), *passage, _MARK + self.model]
        self._append(csv_text([self._columns, row] if self._is_new() else [row]).encode())

    def _is_new(self) -> bool:
        return not self.path.exists() or not self.path.stat().st_size

    def _check_writable(self) -> None:
        """Before any call is paid for."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(self.path.parent, os.W_OK):
            raise InputError(Problem("cannot be written: Permission denied", self.path))

    def _append(self, content: bytes) -> None:
        with self._reporting(), self.path.open("ab") as file:
            file.write(content)

    def _repair_last_row(self) -> None:
        """Half a row, left by a full disk or a power cut, could pass for a person's label."""
        content = self.path.read_bytes()
        lines = content.splitlines(keepends=True)
        reader = csv.reader(line.decode(errors="replace") for line in lines)
        ends = [(0, self._columns), *((reader.line_num, row) for row in reader)]
        (start, _), (_, row) = ends[-2:]
        last = b"".join(lines[start:])
        unfinished = not last.endswith(b"\n") or last.count(b'"') % 2 == 1
        if unfinished and row and (len(row) < len(self._columns) or _MARK.startswith(row[-1])):
            log.warning("%s ended in half a row, which is dropped: %r", self.path, last[:200])
            os.truncate(self.path, sum(map(len, lines[:start])))
        else:
            self._append(b"\r\n" * unfinished)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(Problem(f"cannot be written: {error.strerror}", self.path)) from None
