"""`compare`: a treatment against a control."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from monitor.cli.options import JsonOption, RelevantFromOption
from monitor.cli.output import ExitStatus, complain, progress_bars
from monitor.model.errors import InputError

if TYPE_CHECKING:
    from monitor.analysis.compare import Comparison

_SIDE = "A monitor's name, a stored run's id, or a run file."


class _Asked(NamedTuple):
    names: tuple[str, str]
    measures: list[str]
    alpha: float


class _Found(NamedTuple):
    labels: tuple[str, str]
    comparison: "Comparison"
    unavailable: bool = False


def compare(
    source: Annotated[
        Path,
        typer.Argument(metavar="CONFIG", help="The config file or, for run files, the judgments."),
    ],
    control: Annotated[str, typer.Argument(metavar="CONTROL", help=_SIDE)],
    treatment: Annotated[str, typer.Argument(metavar="TREATMENT", help=_SIDE)],
    more_measures: Annotated[
        list[str] | None, typer.Argument(metavar="MEASURE", hidden=True)
    ] = None,
    measures: Annotated[
        list[str] | None,
        typer.Option(
            "--measure", "-m", metavar="MEASURE...", help="Default: the control's measures."
        ),
    ] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="Use a monitor's latest run instead of asking it.")
    ] = False,
    alpha: Annotated[float, typer.Option("--alpha", help="The significance level.")] = 0.05,
    relevant_from: RelevantFromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test whether a treatment ranks better or worse than a control.

    Exit status: 1 if it is significantly worse on any measure, otherwise 3 if a side failed more
    queries than its max_failed.
    """
    from monitor.cli.compare_tables import print_comparison
    from monitor.cli.run_files import split_list

    asked = _Asked(
        (control, treatment), split_list((measures or []) + (more_measures or [])), alpha
    )
    if any(Path(name).is_file() for name in asked.names):
        if stored:
            raise InputError("--stored is for monitors, and these are run files")
        found = _compare_files(source, asked, relevant_from)
    elif relevant_from is not None:
        raise InputError("--relevant-from is for run files, and neither side is a file")
    else:
        found = _compare_monitors(source, asked, stored=stored)
    print_comparison(found.labels, found.comparison, as_json=as_json)
    if found.comparison.worse:
        raise typer.Exit(ExitStatus.BREACH)
    raise typer.Exit(ExitStatus.UNKNOWN if found.unavailable else ExitStatus.PASS)


def _compare_files(judgments_path: Path, asked: _Asked, relevant_from: float | None) -> _Found:
    from dataclasses import replace

    from monitor.analysis.compare import compare as compare_answers
    from monitor.cli.run_files import parse_measures, read_answers, read_judgments
    from monitor.model.rule import DEFAULT_MEASURES

    measures = parse_measures(asked.measures or DEFAULT_MEASURES)
    judgments = read_judgments(judgments_path, relevant_from)
    control, treatment = (read_answers(Path(name), judgments) for name in asked.names)
    found = compare_answers(
        judgments, control.answers, treatment.answers, measures, alpha=asked.alpha
    )
    notes = [f"Control: {note}" for note in control.notes]
    notes += [f"Treatment: {note}" for note in treatment.notes]
    return _Found(asked.names, replace(found, notes=(*found.notes, *notes)))


def _compare_monitors(config_path: Path, asked: _Asked, *, stored: bool) -> _Found:
    from monitor.analysis import sides
    from monitor.cli.loading import load_leniently, require_database, require_retriever

    try:
        config = load_leniently(config_path)
    except InputError as error:
        names = " nor ".join(asked.names)
        why = f"neither {names} is a file, so {config_path} was read as a config"
        raise InputError(*error.problems, why) from None
    if stored or any(sides.is_run_id(config, name) for name in asked.names):
        require_database(config)
    both = [sides.find_side(config, name, stored=stored) for name in asked.names]
    live = [side for side in both if side.run is None]
    for side in live:
        require_retriever(config, side.monitor)
    control, treatment = both
    measures = sides.choose_measures(control, treatment, asked.measures)
    totals = Counter(side.monitor.name for side in live for _ in side.monitor.judgments.queries)
    # One after the other, since the two often share a server.
    with progress_bars(totals) as progress:
        before, after = (sides.answer(config, side, measures, progress) for side in both)
    outages = [sides.outage(control.monitor, before), sides.outage(treatment.monitor, after)]
    complain(*filter(None, outages), label="unavailable")
    try:
        found = sides.compare_runs((control, treatment), (before, after), measures, asked.alpha)
    except InputError as error:
        if not any(outages):
            raise
        complain(error)
        raise typer.Exit(ExitStatus.UNKNOWN) from None
    return _Found((control.label, treatment.label), found, any(outages))
