"""`history`: scores over time."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from monitor.analysis.archive import Archive, Period, reading
from monitor.analysis.history import RunScores, ScoreHistory, score_history_of
from monitor.cli.loading import load_for_database
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    Styled,
    number,
    print_json,
    print_line,
    print_table,
    printable,
    write,
)
from monitor.cli.run_files import split_list
from monitor.cli.scores import id_and_text
from monitor.cli.times import parse_period, since_option, until_option
from monitor.files.csv_file import csv_text
from monitor.model.alert import AlertName
from monitor.model.errors import InputError
from monitor.model.schedule import utc_now
from monitor.text import counted, format_time, listed, truncate

_DEFAULT_RUNS = 50


@click.command()
@config_argument
@monitor_option
@click.option("--query", metavar="ID|TEXT", help="This query's scores, not the means.")
@click.option(
    "--measure",
    "-m",
    "measures",
    metavar="MEASURE",
    multiple=True,
    help="Default: the monitor's measures.",
)
@since_option(f"the last {_DEFAULT_RUNS} runs")
@until_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a row for each run.")
@json_option
def history(
    config_path: Path,
    monitor: str | None,
    query: str | None,
    measures: Sequence[str],
    since: str | None,
    until: str | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List a monitor's scores, or one query's, run by run."""
    if as_csv and as_json:
        raise InputError("give either --csv or --json")
    period = Period(*parse_period(since, until, utc_now()))
    config = load_for_database(config_path, monitor)
    chosen = config.one(monitor)
    with reading(config) as connection:
        archive = Archive(connection, chosen)
        wanted = archive.range(period, _DEFAULT_RUNS)
        found = score_history_of(archive, wanted, split_list(measures), query)
    (print_json if as_json else _print_history_csv if as_csv else _print_history)(found)


def _print_history(found: ScoreHistory) -> None:
    """Runs in a row that scored alike share a line."""
    subject = "mean scores"
    if found.query_id is not None:
        subject = id_and_text(found.query_id, found.query or "")
    print_line(
        Styled(f"{found.monitor}: ", "bold"), f"{subject}, {counted(len(found.runs), 'run')}"
    )
    print_line()
    counts = ["scored", "failed"] if found.query_id is None else []
    headers = ["runs", "from", *found.measures, *counts, ""]
    print_table(headers, _rows(found), left=(0, 1, len(headers) - 1))


def _rows(found: ScoreHistory) -> Iterator[list[str]]:
    def cells(run: RunScores) -> tuple[int, str, list[str]]:
        counts = [f"{run.scored:,}", f"{run.failed:,}"] if found.query_id is None else []
        figures = [*(number(run.scores.get(m)) for m in found.measures), *counts]
        return run.judgments, "; ".join(_remarks(run)), figures

    in_force = found.runs[0].judgments
    for (judgments, remark, figures), alike in groupby(found.runs, cells):
        first, *rest = alike
        ids = f"{first.run_id}-{rest[-1].run_id}" if rest else str(first.run_id)
        edit = "" if judgments == in_force else "judgments changed"
        in_force = judgments
        yield [
            ids,
            format_time(first.started_at),
            *figures,
            "; ".join(filter(None, (edit, remark))),
        ]


def _remarks(run: RunScores) -> Iterator[str]:
    blamed = {start.deploy.label for start in run.incidents if start.deploy}
    if others := [label for label in run.deploys if label not in blamed]:
        yield f"deploy {listed(others)}"
    for start in run.incidents:
        what = "incident" if start.alertname == AlertName.BREACH else start.alertname
        after = f", after deploy {truncate(start.deploy.label)}" if start.deploy else ""
        yield f"{what} began{after}"
    for one in run.accepted:
        reason = f": {one.reason}" if one.reason else ""
        yield f"accepted for {listed(one.subjects)}{reason}"
    if run.event:
        yield run.event.sentence


def _print_history_csv(found: ScoreHistory) -> None:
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
