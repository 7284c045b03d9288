"""Making a query set from a log or from documents, at a usual size and at ten times that."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import Figure
from benchmarks.speed.growth import Work, at_two_sizes, command_lines
from benchmarks.speed.inputs import write
from benchmarks.speed.judgment_files import write_rows
from benchmarks.speed.prose import Prose

_KINDS = ("csv", "jsonl", "parquet")


def from_logs_and_documents(bench: Bench) -> Iterator[Figure]:
    for prepare, size, unit in ((_logs, 5_000, "rows"), (_documents, 2_000, "documents")):
        sizes = bench.size((10 * size, size), (200, 100))
        yield from at_two_sizes(bench, partial(prepare, bench), sizes, unit)


def _logs(bench: Bench, folder: Path, size: int) -> Work:
    """A row is a search. One in three has a click, and most queries are rare."""
    prose = Prose(bench.seed)
    rows = []
    for number in range(size):
        query, chance = prose.words(prose.chance.randint(1, 2)), prose.chance
        position = 1 + int(10 * chance.random() ** 3) if chance.random() < 1 / 3 else None
        clicked = position and f"{query}-{position}"
        rows.append({"time": number, "query": query, "clicked_doc": clicked, "position": position})
    paths = {kind: write_rows(folder / f"log.{kind}", rows) for kind in _KINDS}
    paths["txt"] = write(folder / "log.txt", "\n".join(row["query"] for row in rows))
    return _reading(folder, "from-log", paths)


def _documents(bench: Bench, folder: Path, size: int) -> Work:
    prose = Prose(bench.seed)
    rows = [{"id": n, "title": prose.words(6), "text": prose.text(500)} for n in range(size)]
    paths = {kind: write_rows(folder / f"documents.{kind}", rows) for kind in _KINDS}
    return _reading(folder, "from-documents", paths)


def _reading(folder: Path, command: str, paths: dict[str, Path]) -> Work:
    lines = {f"judgments {command}, {kind}": f"{{{kind}}} --output {{new}}" for kind in paths}
    return command_lines(folder, lines, **paths)
