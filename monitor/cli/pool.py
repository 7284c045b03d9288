"""`pool`: the results that are worth a judgment."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from monitor.analysis.archive import Archive, NoRunsError, reading
from monitor.cli.live import ask, report_outage
from monitor.cli.loading import load_leniently, require_database
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    ExitStatus,
    complain,
    print_json,
    print_line,
    print_table,
    write,
    write_file,
)
from monitor.config.models import Config, Monitor
from monitor.labelling.files import pool_csv
from monitor.labelling.pool import Candidate, candidates
from monitor.labelling.queue import Entry, by_query, suspects
from monitor.labelling.recent import RECENT_RUNS, RecentRuns, read_recent
from monitor.model.answer import Outcome
from monitor.model.diagnosis import FindDocuments
from monitor.model.errors import InputError, Problem
from monitor.text import counted, truncate

_SHOWN = 20

live_option = click.option(
    "--live", is_flag=True, help="Ask the retriever now, instead of reading stored runs."
)


@click.command()
@config_argument
@monitor_option
@click.option("--output", "-o", type=Path, metavar="FILE", help="Write the CSV to this new file.")
@click.option(
    "--suspect", is_flag=True, help="List results judged not relevant that keep a top place."
)
@click.option(
    "--depth",
    type=click.IntRange(1, 1000),
    metavar="K",
    help="The lowest rank to list. Default: as the measures need, or 3 with --suspect.",
)
@click.option("--limit", type=click.IntRange(1), metavar="ROWS", help="Only the best rows.")
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    metavar="N",
    default=RECENT_RUNS,
    show_default=True,
    help="How many runs to look at.",
)
@live_option
@json_option
def pool(
    config_path: Path,
    monitor: str | None,
    output: Path | None,
    suspect: bool,
    depth: int | None,
    limit: int | None,
    runs: int,
    live: bool,
    as_json: bool,
) -> None:
    """List the unjudged results of recent runs as CSV, to be graded.

    Rows are grouped by query, and the queries whose ratings could change most come first.
    Fill in the ratings, and add the file to the monitor's judgments. A terminal gets a preview.
    """
    if output and output.exists():
        raise InputError(Problem("it exists, and may hold ratings; name a new file", output))
    config = load_leniently(config_path, monitor)
    chosen = config.one(monitor)
    with recent_results(config, chosen, 0 if live else runs, depth) as (recent, documents):
        found = (
            suspects(chosen.judgments, recent.runs, depth)
            if suspect
            else recent.queue(chosen, depth).entries
        )
        grouped = [entry for group in by_query(found[:limit]).values() for entry in group]
        rows = candidates(chosen.judgments, grouped, documents)
    if rows and not any(row.title or row.text for row in rows):
        complain("no title or text is known; set the retriever's `title` and `text`", label="note")
    if output and rows:
        write_file(output, pool_csv(rows, chosen.judgments), mode="x")
    if as_json:
        written = str(output) if output and rows else None
        print_json({"monitor": chosen.name, "total": len(found), "file": written, "pairs": rows})
    elif output or sys.stdout.isatty():
        _print_summary(found, rows, output, suspect=suspect)
    else:
        write(pool_csv(rows, chosen.judgments))


def _print_summary(
    found: Sequence[Entry], rows: Sequence[Candidate], output: Path | None, *, suspect: bool
) -> None:
    results = counted(len(found), "suspect judgment" if suspect else "unjudged result")
    print_line(f"{results} for {counted(len({row.query_id for row in found}), 'query')}")
    if not found:
        return
    preview = [
        (
            truncate(r.query, 40),
            truncate(r.doc_id, 30),
            truncate(r.title, 40),
            r.best_rank,
            f"{r.seen:.0%}",
            f"{r.effect:.4f}",
        )
        for r in rows[:_SHOWN]
    ]
    print_line()
    print_table(["query", "docid", "title", "best rank", "seen", "effect"], preview, left=(0, 1, 2))
    print_line()
    if output is None:
        print_line("Write them to a file with -o pool.csv.")
        return
    place = "first in `judgments`, as the earlier file wins" if suspect else "in `judgments`"
    written = counted(len(rows), "row")
    print_line(f"Wrote {written} to {output}. Fill in `rating`, and list it {place}.")


@contextmanager
def recent_results(
    config: Config, monitor: Monitor, runs: int, depth: int | None = None
) -> Iterator[tuple[RecentRuns, FindDocuments]]:
    """The last stored runs or, with none wanted or none there, the retriever's answers now."""
    with ExitStack() as stack:
        found: tuple[RecentRuns, FindDocuments] | None = None
        try:
            if runs:
                require_database(config)
                archive = Archive(stack.enter_context(reading(config)), monitor)
                found = read_recent(archive, runs), archive.documents
        except NoRunsError:
            complain("no run is stored, so the retriever is asked now", label="note")
        found = found or _live(config, monitor, depth)
        _check(monitor, found[0])
        yield found


def _live(config: Config, monitor: Monitor, depth: int | None) -> tuple[RecentRuns, FindDocuments]:
    run = ask(config, monitor.deepened(measure._replace(k=depth) for measure in monitor.measures))
    return RecentRuns([run]), lambda _: run.documents


def _check(monitor: Monitor, recent: RecentRuns) -> None:
    """An empty pool after an outage must not read as "everything is judged"."""
    if report_outage(monitor, recent.runs[-1]):
        stages = (answers for run in recent.runs for answers in run.answers.values())
        if not any(a.outcome is Outcome.OK for answers in stages for a in answers.values()):
            raise SystemExit(ExitStatus.UNKNOWN)
    elif unasked := len(monitor.judgments.positions.keys() - recent.runs[-1].judgments.positions):
        complain(f"no run has asked {unasked:,} of the queries yet; --live asks now", label="note")
