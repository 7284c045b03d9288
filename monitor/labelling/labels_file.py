"""The file of a model's labels. It only grows, a row at a time, so a kill loses no paid answer."""

import csv
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from monitor.files.csv_file import csv_text
from monitor.labelling.pool import Item
from monitor.labelling.pool_file import PAIR_COLUMNS, QueryFinder, pair_cells, read_rows
from monitor.labelling.sightings import Pair
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments

log = logging.getLogger(__name__)

_MARK = "model-labelled: "
_COLUMNS = [*PAIR_COLUMNS, "labelled_by"]
_HEADER = ",".join(_COLUMNS).encode()


class Label(NamedTuple):
    """A row that is not `graded` says that the model was asked, and gave no grade."""

    pair: Pair
    graded: bool
    labelled_by: str

    @property
    def model(self) -> str | None:
        return self.labelled_by.removeprefix(_MARK) if self.labelled_by.startswith(_MARK) else None


def is_labels_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(len(_HEADER) + 2).rstrip() == _HEADER


def read_labels(path: Path, judgments: Judgments) -> list[Label]:
    finder = QueryFinder(judgments)
    return [
        Label((query.id, row["docid"]), bool(row["rating"]), row["labelled_by"])
        for _, row in read_rows(path)
        if (query := finder.find(row))
    ]


class LabelsFile:
    """Refuses any file but its own kind. A new one is created with its first row."""

    def __init__(self, path: Path, model: str) -> None:
        self.path, self.model = path, model
        with self._reporting():
            if self._is_new():
                self._check_writable()
            elif is_labels_file(path):
                self._mend_last_row()
            else:
                message = (
                    "`judge` did not write this file, and leaves it alone; name another with -o"
                )
                raise InputError(Problem(message, path))

    def labels(self, judgments: Judgments) -> list[Label]:
        return [] if self._is_new() else read_labels(self.path, judgments)

    def add(self, item: Item, grade: float | None) -> None:
        row = [*pair_cells(item, grade), _MARK + self.model]
        self._append(csv_text([_COLUMNS, row] if self._is_new() else [row]).encode())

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

    def _mend_last_row(self) -> None:
        """Half a row, left by a full disk or a power cut, could pass for a person's label."""
        content = self.path.read_bytes()
        lines = content.splitlines(keepends=True)
        reader = csv.reader(line.decode(errors="replace") for line in lines)
        ends = [(0, _COLUMNS), *((reader.line_num, row) for row in reader)]
        (start, _), (_, row) = ends[-2:]
        last = b"".join(lines[start:])
        unfinished = not last.endswith(b"\n") or last.count(b'"') % 2 == 1
        if unfinished and row and (len(row) < len(_COLUMNS) or _MARK.startswith(row[-1])):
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
