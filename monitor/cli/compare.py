"""`compare`: a treatment against a control."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from monitor.analysis.archive import Archive, owner_of, reading
from monitor.analysis.compare import Comparison, choose_measures, compare_runs
from monitor.analysis.compare import compare as compare_answers
from monitor.analysis.gate import MaxDrop
from monitor.analysis.lookup import run_label
from monitor.analysis.table import CODE, Line, Styled
from monitor.cli.comparison import details, outcome
from monitor.cli.live import ask, report_outage
from monitor.cli.loading import load_leniently, require_database, require_retriever
from monitor.cli.options import json_option, measures_parameters, relevant_from_option
from monitor.cli.output import ExitStatus, complain, print_blocks, print_json
from monitor.cli.run_files import parse_measures, read_answers, read_judgments, split_list
from monitor.config.models import Config, Monitor
from monitor.model.errors import InputError
from monitor.model.measure import DEFAULT_MEASURES
from monitor.model.run import Run

_SIDE = "A monitor's name, a stored run's id, or a run file."


@click.command()
@click.argument(
    "source", type=Path, metavar="CONFIG", help="The config file or, for run files, the judgments."
)
@click.argument("control", help=_SIDE)
@click.argument("treatment", help=_SIDE)
@measures_parameters("Default: the control's measures.")
@click.option("--stored", is_flag=True, help="Use a monitor's latest run instead of asking it.")
@click.option(
    "--alpha", type=float, default=0.05, show_default=True, help="The significance level."
)
@click.option(
    "--max-drop",
    metavar="LIMIT",
    help="Fail only if a mean falls by more than this: a share (5%) or points (0.02).",
)
@relevant_from_option
@click.option("--markdown", is_flag=True, help="Write Markdown, for a pull request.")
@json_option
def compare(
    source: Path,
    control: str,
    treatment: str,
    more_measures: Sequence[str],
    measures: Sequence[str],
    stored: bool,
    alpha: float,
    max_drop: str | None,
    relevant_from: float | None,
    markdown: bool,
    as_json: bool,
) -> None:
    """Test whether a treatment ranks better or worse than a control.

    Exit status: 1 if it is significantly worse on any measure, or breaks queries that worked with
    no like gain; otherwise 3 if a side failed more queries than its max_failed.
    """
    if markdown and as_json:
        raise InputError("choose one of --markdown and --json")
    limit = None if max_drop is None else MaxDrop.parse(max_drop)
    names, typed = [control, treatment], split_list([*measures, *more_measures])
    if any(Path(name).is_file() for name in names):
        if stored:
            raise InputError("--stored is for monitors, and these are run files")
        labels, unavailable = names, False
        found = _compare_files(source, names, typed, alpha, limit, relevant_from)
    elif relevant_from is not None:
        raise InputError("--relevant-from is for run files, and neither side is a file")
    else:
        labels, found, unavailable = _compare_monitors(
            source, names, typed, alpha, limit, stored=stored
        )
    if as_json:
        sides = {"control": labels[0], "treatment": labels[1]}
        print_json(sides | {"worse": found.worse} | vars(found))
    else:
        title = Line([Styled(labels[1], CODE), " against ", Styled(labels[0], CODE)], level=3)
        result = outcome(found, unavailable=unavailable)
        # A comment is read from its top, and a terminal from its bottom.
        body = [result, *details(found)] if markdown else [*details(found), result]
        print_blocks([title, *body], as_markdown=markdown)
    if found.reasons:
        raise SystemExit(ExitStatus.BREACH)
    raise SystemExit(ExitStatus.UNKNOWN if unavailable or found.undecided else ExitStatus.PASS)


def _compare_files(
    judgments_path: Path,
    names: list[str],
    typed: list[str],
    alpha: float,
    max_drop: MaxDrop | None,
    relevant_from: float | None,
) -> Comparison:
    measures = parse_measures(typed or DEFAULT_MEASURES)
    judgments = read_judgments(judgments_path, relevant_from)
    control, control_notes = read_answers(Path(names[0]), judgments)
    treatment, treatment_notes = read_answers(Path(names[1]), judgments)
    found = compare_answers(judgments, control, treatment, measures, alpha=alpha, max_drop=max_drop)
    notes = [f"Control: {note}" for note in control_notes]
    notes += [f"Treatment: {note}" for note in treatment_notes]
    return replace(found, notes=(*found.notes, *notes))


def _compare_monitors(
    config_path: Path,
    names: list[str],
    typed: list[str],
    alpha: float,
    max_drop: MaxDrop | None,
    *,
    stored: bool,
) -> tuple[list[str], Comparison, bool]:
    """The two sides' labels, their comparison, and whether either side was unavailable."""
    try:
        config = load_leniently(config_path, *names)
    except InputError as error:
        why = f"neither {' nor '.join(names)} is a file, so {config_path} was read as a config"
        raise InputError(*error.problems, why) from None
    sides = [_find(config, name, stored=stored) for name in names]
    monitors = [monitor for monitor, _ in sides]
    for monitor, run in sides:
        if run is None:
            require_retriever(config, monitor)
    measures = choose_measures(monitors[0], monitors[1], [run for _, run in sides if run], typed)
    monitors[1] = replace(monitors[1], flags={**monitors[0].flags, **monitors[1].flags})
    # One after the other, since the two often share a server.
    runs = [
        run or ask(config, monitor.deepened(measures))
        for monitor, (_, run) in zip(monitors, sides, strict=True)
    ]
    outages = list(map(report_outage, monitors, runs))
    try:
        found = compare_runs(monitors, runs, measures, alpha, max_drop)
    except InputError as error:
        if not any(outages):
            raise
        complain(error)
        raise SystemExit(ExitStatus.UNKNOWN) from None
    return list(map(run_label, monitors, runs)), found, any(outages)


def _find(config: Config, name: str, *, stored: bool) -> tuple[Monitor, Run | None]:
    """The monitor that a name or run id stands for, and its stored run unless it is to be asked."""
    by_id = name.isdecimal() and all(monitor.name != name for monitor in config.monitors)
    if not by_id and not stored:
        return config.one(name), None
    require_database(config)
    with reading(config) as connection:
        run_id = int(name[:30]) if by_id else None
        monitor = config.one(name if run_id is None else owner_of(connection, run_id))
        return monitor, Archive(connection, monitor).load(run_id)
