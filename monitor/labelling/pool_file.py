"""A pool as CSV. Its first three columns are those that Quepid imports."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from monitor.files.csv_file import csv_text, unguard
from monitor.files.text import MAX_BYTES, read_text
from monitor.judgments.values import unpadded
from monitor.labelling.pool import Candidate, Item
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments, Query

PAIR_COLUMNS = ["query", "docid", "rating", "query_id"]
_COLUMNS = [*PAIR_COLUMNS, "doc_title", "doc_text", "best_rank", "seen", "effect", "judged_as"]
_SEPARATORS = ",;\t"


def pair_cells(item: Item, grade: float | None) -> list[object]:
    """A query that is known by its text gets no id, so the row still fits once it is given one."""
    query_id = "" if item.query_id == item.query else item.query_id
    return [item.query, item.doc_id, _plain(grade), query_id]


def _plain(grade: float | None) -> float | None:
    return int(grade) if grade is not None and grade == int(grade) else grade


def pool_csv(candidates: Iterable[Candidate]) -> str:
    def row(one: Candidate) -> list[object]:
        figures = one.best_rank, round(one.seen, 2), round(one.effect, 6), _plain(one.judged_as)
        return [*pair_cells(one, None), one.title, one.text, *figures]

    return csv_text([_COLUMNS, *map(row, candidates)])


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


def read_pool(path: Path, judgments: Judgments) -> list[Item]:
    """The rows that nobody has rated, in the file's order."""
    finder, items = QueryFinder(judgments), {}
    for line, row in read_rows(path):
        if row["rating"] or not row["docid"]:
            continue
        if (query := finder.find(row)) is None:
            message = f"the monitor has no query {row['query']!r}; check --monitor, or pool again"
            raise InputError(Problem(message, path, line))
        shown = row["docid"], row.get("doc_title", ""), row.get("doc_text", "")
        items[query.id, row["docid"]] = Item(query.id, query.text, *shown)
    return list(items.values())
