"""`sweep`: what each k buys and costs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from monitor.analysis.lookup import check_depth, run_label, with_depth
from monitor.analysis.sweep import CutOff, Sweep
from monitor.analysis.sweep import sweep as sweep_answers
from monitor.cli import run_files
from monitor.cli.options import JsonOption, MonitorOption, RelevantFromOption
from monitor.cli.output import (
    ExitStatus,
    Styled,
    number,
    print_json,
    print_line,
    print_table,
)
from monitor.cli.run_files import print_notes
from monitor.config.models import Config, Monitor
from monitor.model.errors import InputError
from monitor.model.rule import FINAL, Measure
from monitor.model.run import Run
from monitor.scoring.measures import DEEPEST
from monitor.text import counted

_LIVE_DEPTH = 20
_HEADERS = ["k", "precision", "ceiling", "recall", "ceiling", "f1", "ceiling"]
_COUNTS = ["useful", "distractors", "unjudged"]


def sweep(
    source: Annotated[
        Path,
        typer.Argument(metavar="CONFIG", help="The config file or, for a run file, the judgments."),
    ],
    run_file: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="A run file, such as a TREC run.")
    ] = None,
    monitor: MonitorOption = None,
    ks: Annotated[
        list[str] | None,
        typer.Option("-k", metavar="K,K...", help=f"Default: each up to {_LIVE_DEPTH}, or deeper."),
    ] = None,
    stage: Annotated[
        str, typer.Option("--stage", metavar="NAME", help="An earlier stage than the last.")
    ] = FINAL,
    stored: Annotated[
        bool, typer.Option("--stored", help="Use the latest stored run instead of asking.")
    ] = False,
    relevant_from: RelevantFromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show precision, recall and distractors at each k, to choose k.

    Exit status 3 means that the retriever failed more queries than its max_failed.
    """
    cut_offs = _cut_offs(run_files.split_list(ks or ()))
    if run_file:
        if monitor or stage or stored:
            raise InputError("--monitor, --stage and --stored are for a config, not a run file")
        judgments = run_files.read_judgments(source, relevant_from)
        answers, notes = run_files.read_answers(run_file, judgments)
        found = sweep_answers(judgments, answers, ks=cut_offs)
        _print_sweep(str(run_file), found, notes, as_json=as_json)
        return
    if relevant_from is not None:
        raise InputError("--relevant-from is for a run file; a config sets it under `judgments`")
    # Imported here, as a run file needs no HTTP client.
    from monitor.cli.live import ask, report_outage
    from monitor.cli.loading import load_leniently

    config = load_leniently(source)
    chosen = config.one(monitor)
    deepest = Measure("precision", max(cut_offs, default=None), stage)
    if stored:
        run = _latest_run(config, chosen, deepest)
    else:
        wanted = with_depth(chosen, deepest._replace(k=deepest.k or _LIVE_DEPTH))
        run = ask(config, chosen.deepened([wanted]))
    unavailable = report_outage(chosen, run)
    try:
        found = sweep_answers(run.judgments, run.answers.get(stage, {}), run.documents, cut_offs)
    except InputError:
        if not unavailable:
            raise
    else:
        _print_sweep(run_label(chosen, run), found, [], as_json=as_json)
    raise typer.Exit(ExitStatus.UNKNOWN if unavailable else ExitStatus.PASS)


def _cut_offs(typed: list[str]) -> list[int]:
    if all(k.isdecimal() and len(k) < 10 and 1 <= int(k) <= DEEPEST for k in typed):
        return list(map(int, typed))
    raise InputError(f"-k takes whole numbers from 1 to {DEEPEST:,}, such as 1,3,5,10")


def _latest_run(config: Config, monitor: Monitor, deepest: Measure) -> Run:
    """The latest stored run, with the documents of the measure's stage."""
    # Imported here, as only a stored run needs SQLAlchemy.
    from monitor.analysis.archive import Archive, reading
    from monitor.cli.loading import require_database

    require_database(config)
    monitor.depth(deepest.stage)  # refuses a stage that it lacks
    with reading(config) as connection:
        archive = Archive(connection, monitor)
        run = archive.load()
        check_depth(run, deepest)
        answers = run.answers.get(deepest.stage, {}).values()
        return replace(run, documents=archive.documents(d for a in answers for d in a.ids))


def _print_sweep(label: str, found: Sweep, more_notes: Sequence[str], *, as_json: bool) -> None:
    notes = [*found.notes, *more_notes]
    if as_json:
        print_json({"source": label, **vars(found), "notes": notes})
        return
    print_line(
        Styled(f"{label}: ", "bold"),
        f"{counted(found.scored, 'query')} scored, {found.failed:,} failed, "
        f"{found.skipped:,} skipped",
    )
    print_line()
    context = ["characters"] if found.text_known else []
    rows = [_row(row, best=row.k == found.best_k) for row in found.cut_offs]
    print_table([*_HEADERS, *_COUNTS, *context], rows, left=())
    print_line()
    if found.best_k:
        print_line(f"F1 is highest at k = {found.best_k}. ", "Counts are means per query.")
    if 0 < found.text_known < 1:
        notes.append(f"{found.text_known:.0%} of the results have text; others count as average.")
    print_notes(notes)


def _row(row: CutOff, *, best: bool) -> list[Styled]:
    scores = row.precision, row.precision_ceiling, row.recall, row.recall_ceiling
    cells = [
        str(row.k),
        *(number(score, 3) for score in (*scores, row.f1, row.f1_ceiling)),
        *(number(count, 2) for count in (row.useful, row.distractors, row.unjudged)),
        *([] if row.context_characters is None else [f"{row.context_characters:,.0f}"]),
    ]
    return [Styled(cell, "bold" if best else "") for cell in cells]
