"""`sweep`: what each k buys and costs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from monitor.analysis.archive import Archive, reading
from monitor.analysis.lookup import check_depth, run_label, with_depth
from monitor.analysis.sweep import NEARLY_ALL, CutOff, Sweep
from monitor.analysis.sweep import sweep as sweep_answers
from monitor.cli.live import ask, report_outage
from monitor.cli.loading import load_leniently, require_database
from monitor.cli.options import json_option, monitor_option, relevant_from_option
from monitor.cli.output import ExitStatus, Styled, print_json, print_line, print_table
from monitor.cli.run_files import print_notes, read_answers, read_judgments, split_list
from monitor.config.models import Config, Monitor
from monitor.model.errors import InputError
from monitor.model.measure import FINAL, Measure
from monitor.model.run import Run
from monitor.scoring.measures import DEEPEST
from monitor.text import counted

_LIVE_DEPTH = 20
# Each column's header, its field of `CutOff`, and its decimal places.
_COLUMNS = (
    ("coverage", "coverage", 3),
    ("precision", "precision", 3),
    ("ceiling", "precision_ceiling", 3),
    ("recall", "recall", 3),
    ("ceiling", "recall_ceiling", 3),
    ("f1", "f1", 3),
    ("ceiling", "f1_ceiling", 3),
    ("useful", "useful", 2),
    ("distractors", "distractors", 2),
    ("unjudged", "unjudged", 2),
    ("results", "results", 2),
    ("words", "words", 0),
    ("characters", "context_characters", 0),
)


@click.command()
@click.argument(
    "source", type=Path, metavar="CONFIG", help="The config file or, for a run file, the judgments."
)
@click.argument(
    "run_file", type=Path, metavar="[RUN]", required=False, help="A run file, such as a TREC run."
)
@monitor_option
@click.option(
    "-k",
    "ks",
    metavar="K,K...",
    multiple=True,
    help=f"Default: each up to {_LIVE_DEPTH}, or deeper.",
)
@click.option("--stage", metavar="NAME", default=FINAL, help="An earlier stage than the last.")
@click.option("--stored", is_flag=True, help="Use the latest stored run instead of asking.")
@relevant_from_option
@json_option
def sweep(
    source: Path,
    run_file: Path | None,
    monitor: str | None,
    ks: Sequence[str],
    stage: str,
    stored: bool,
    relevant_from: float | None,
    as_json: bool,
) -> None:
    """Show what each k finds and the size of its context, to choose k.

    Exit status 3 means that the retriever failed more queries than its max_failed.
    """
    cut_offs = _cut_offs(split_list(ks))
    if run_file:
        if monitor or stage or stored:
            raise InputError("--monitor, --stage and --stored are for a config, not a run file")
        judgments = read_judgments(source, relevant_from)
        answers, notes = read_answers(run_file, judgments)
        found = sweep_answers(judgments, answers, ks=cut_offs)
        _print_sweep(str(run_file), found, notes, as_json=as_json)
        return
    if relevant_from is not None:
        raise InputError("--relevant-from is for a run file; a config sets it under `judgments`")
    config = load_leniently(source, monitor)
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
    raise SystemExit(ExitStatus.UNKNOWN if unavailable else ExitStatus.PASS)


def _cut_offs(typed: list[str]) -> list[int]:
    if all(k.isdecimal() and len(k) < 10 and 1 <= int(k) <= DEEPEST for k in typed):
        return list(map(int, typed))
    raise InputError(f"-k takes whole numbers from 1 to {DEEPEST:,}, such as 1,3,5,10")


def _latest_run(config: Config, monitor: Monitor, deepest: Measure) -> Run:
    """The latest stored run, with the documents of the measure's stage."""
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
    columns = _columns(found.cut_offs[0])
    chosen = found.enough_k or found.best_k
    rows = [_row(row, columns, "bold" if row.k == chosen else "") for row in found.cut_offs]
    print_table(["k", *(header for header, _, _ in columns)], rows, left=())
    print_line()
    if enough := next((row for row in found.cut_offs if row.k == found.enough_k), None):
        print_line(
            f"Coverage reaches {NEARLY_ALL:.0%} of its highest at k = {enough.k}, "
            f"with {enough.words:,.0f} words."
        )
    best = f"F1 is highest at k = {found.best_k}. " if found.best_k else ""
    print_line(best, "Counts are means per query.")
    if found.cut_offs[0].precision is None:
        notes.append("With no judgments, this shows what each k costs and not what it finds.")
    if 0 < found.text_known < 1:
        notes.append(f"{found.text_known:.0%} of the results have text; others count as average.")
    print_notes(notes)


def _columns(row: CutOff) -> list[tuple[str, str, int]]:
    """Those that have figures and add something."""
    left_out = {name for name, figure in vars(row).items() if figure is None}
    if row.useful is not None:
        left_out.add("results")
    if row.coverage is not None:  # some chunking can always score 1
        left_out |= {"precision_ceiling", "recall_ceiling", "f1_ceiling"}
    return [column for column in _COLUMNS if column[1] not in left_out]


def _row(row: CutOff, columns: Sequence[tuple[str, str, int]], style: str) -> list[Styled]:
    figures = (f"{getattr(row, name):,.{places}f}" for _, name, places in columns)
    return [Styled(cell, style) for cell in (str(row.k), *figures)]
