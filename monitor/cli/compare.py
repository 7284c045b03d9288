"""`compare`: a treatment against a control."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from monitor.analysis import sides
from monitor.analysis.compare import Comparison, Difference, Finding
from monitor.analysis.compare import compare as compare_answers
from monitor.cli.loading import load_leniently, require_database, require_retriever
from monitor.cli.options import JsonOption, RelevantFromOption
from monitor.cli.output import (
    NOTHING,
    ExitStatus,
    Styled,
    complain,
    number,
    print_json,
    print_line,
    print_table,
    progress_bars,
)
from monitor.cli.run_files import (
    parse_measures,
    print_notes,
    read_answers,
    read_judgments,
    split_list,
)
from monitor.cli.scores import id_and_text
from monitor.model.errors import InputError
from monitor.model.rule import DEFAULT_MEASURES
from monitor.text import counted

_SIDE = "A monitor's name, a stored run's id, or a run file."


class _Asked(NamedTuple):
    names: tuple[str, str]
    measures: list[str]
    alpha: float


class _Found(NamedTuple):
    labels: tuple[str, str]
    comparison: Comparison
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
    _print_comparison(found.labels, found.comparison, as_json=as_json)
    if found.comparison.worse:
        raise typer.Exit(ExitStatus.BREACH)
    raise typer.Exit(ExitStatus.UNKNOWN if found.unavailable else ExitStatus.PASS)


def _compare_files(judgments_path: Path, asked: _Asked, relevant_from: float | None) -> _Found:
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


_STYLES = {Finding.BETTER: "green", Finding.WORSE: "bold red"}
_SMALLEST_P = 0.001


def _print_comparison(labels: tuple[str, str], found: Comparison, *, as_json: bool) -> None:
    control, treatment = labels
    if as_json:
        print_json({"control": control, "treatment": treatment, "worse": found.worse} | vars(found))
        return
    print_line(Styled(treatment, "bold"), " against ", Styled(control, "bold"))
    print_line(
        f"{counted(found.compared, 'query')} compared, {found.skipped:,} skipped; "
        f"the control failed {found.control_failed:,} and the treatment {found.treatment_failed:,}"
    )
    print_line()
    interval = f"{(1 - found.alpha) * 100:g}% interval"
    headers = ["measure", "finding", "control", "treatment", "difference", interval, "p"]
    print_table([*headers, "wins", "ties", "losses"], map(_row, found.differences), left=(0, 1))
    if len(found.differences) > 1:
        print_line(Styled(f"p is corrected for {len(found.differences)} measures.", "dim"))
    _print_movers(min(found.differences, key=_interest))
    # The smallest p there can be is that of every query moving the same way.
    too_few = len(found.differences) * 2.0 ** (1 - found.compared) > found.alpha
    print_notes(
        [*found.notes, *["With so few queries, no difference could be significant."] * too_few]
    )


def _row(one: Difference) -> list[object]:
    p_value = one.adjusted_p_value
    return [
        one.measure,
        Styled(one.finding, _STYLES.get(one.finding, "")),
        number(one.control),
        number(one.treatment),
        f"{one.difference:+.4f}",
        "{:+.4f} to {:+.4f}".format(*one.interval) if one.interval else NOTHING,
        f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else number(p_value, 3),
        one.wins,
        one.ties,
        one.losses,
    ]


def _interest(one: Difference) -> tuple[bool, bool]:
    return one.finding is not Finding.WORSE, one.finding is Finding.UNCHANGED


def _print_movers(one: Difference) -> None:
    for title, movers in (("lost most", one.lost), ("gained most", one.gained)):
        if movers:
            rows = [
                (
                    id_and_text(m.query_id, m.query),
                    number(m.control),
                    number(m.treatment),
                    f"{m.difference:+.4f}",
                )
                for m in movers
            ]
            print_line()
            print_table([f"{title} on {one.measure}", "control", "treatment", "difference"], rows)
