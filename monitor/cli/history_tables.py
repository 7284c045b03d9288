"""Scores over time, for people and as CSV."""

import sys
from collections.abc import Iterator
from itertools import groupby

from monitor.analysis.history import RunScores, ScoreHistory
from monitor.cli.output import Styled, counted, number, print_line, printable, shorten, write
from monitor.files.csv_file import csv_text
from monitor.text import when


def print_history(found: ScoreHistory) -> None:
    """Runs in a row that scored alike share a line."""
    subject = "mean scores"
    if found.query_id is not None:
        named = dict.fromkeys(filter(None, (found.query_id, found.query)))
        subject = shorten(": ".join(named))
    print_line(
        Styled(f"{found.monitor}: ", "bold"), f"{subject}, {counted(len(found.runs), 'run')}"
    )
    print_line()
    counts = ["scored", "failed"] if found.query_id is None else []
    rows = [["runs", "from", *found.measures, *counts, ""], *_rows(found)]
    # Laid out here, since rich takes seconds over a month of runs.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    line = "  ".join(
        f"{{:{'<' if at < 2 else '>'}{width}}}" for at, width in enumerate(widths[:-1])
    )
    header, *lines = (f"{line.format(*row)}  {row[-1]}".rstrip() for row in rows)
    print_line(Styled(header, "dim"))
    write("".join(f"{text}\n" for text in lines))


def _rows(found: ScoreHistory) -> Iterator[list[str]]:
    def cells(run: RunScores) -> tuple[int, list[str]]:
        counts = [f"{run.scored:,}", f"{run.failed:,}"] if found.query_id is None else []
        return run.judgments, [*(number(run.scores.get(m)) for m in found.measures), *counts]

    in_force = found.runs[0].judgments
    for (judgments, figures), alike in groupby(found.runs, cells):
        first, *rest = alike
        ids = f"{first.run_id}-{rest[-1].run_id}" if rest else str(first.run_id)
        remark = "" if judgments == in_force else "judgments changed"
        in_force = judgments
        yield [ids, when(first.started_at), *figures, remark]


def print_history_csv(found: ScoreHistory) -> None:
    about = {"monitor": found.monitor}
    if found.query_id is not None:
        about |= {"query_id": found.query_id, "query": found.query or ""}
    if sys.stdout.isatty():
        about = {column: printable(text) for column, text in about.items()}
    counts = ["scored", "failed"] if found.query_id is None else []
    header = [*about, "run_id", "started_at", "trigger", *counts, *found.measures]
    rows = (
        [
            *about.values(),
            run.run_id,
            run.started_at.isoformat(),
            run.trigger.value,
            *([run.scored, run.failed] if counts else []),
            *map(run.scores.get, found.measures),
        ]
        for run in found.runs
    )
    write(csv_text([header, *rows]))
