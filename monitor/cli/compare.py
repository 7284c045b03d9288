"""`compare`: a treatment against a control."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from monitor.analysis.compare import Comparison, Difference, Finding, choose_measures, compare_runs
from monitor.analysis.compare import compare as compare_answers
from monitor.analysis.lookup import run_label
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
)
from monitor.cli.run_files import (
    parse_measures,
    print_notes,
    read_answers,
    read_judgments,
    split_list,
)
from monitor.cli.scores import id_and_text
from monitor.config.models import Config, Monitor
from monitor.model.errors import InputError
from monitor.model.rule import DEFAULT_MEASURES
from monitor.model.run import Run
from monitor.text import counted

_SIDE = "A monitor's name, a stored run's id, or a run file."
_STYLES = {Finding.BETTER: "green", Finding.WORSE: "bold red"}
_SMALLEST_P = 0.001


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
    names, typed = [control, treatment], split_list((measures or []) + (more_measures or []))
    if any(Path(name).is_file() for name in names):
        if stored:
            raise InputError("--stored is for monitors, and these are run files")
        labels, unavailable = names, False
        found = _compare_files(source, names, typed, alpha, relevant_from)
    elif relevant_from is not None:
        raise InputError("--relevant-from is for run files, and neither side is a file")
    else:
        labels, found, unavailable = _compare_monitors(source, names, typed, alpha, stored=stored)
    _print_comparison(labels, found, as_json=as_json)
    if found.worse:
        raise typer.Exit(ExitStatus.BREACH)
    raise typer.Exit(ExitStatus.UNKNOWN if unavailable else ExitStatus.PASS)


def _compare_files(
    judgments_path: Path,
    names: list[str],
    typed: list[str],
    alpha: float,
    relevant_from: float | None,
) -> Comparison:
    measures = parse_measures(typed or DEFAULT_MEASURES)
    judgments = read_judgments(judgments_path, relevant_from)
    control, control_notes = read_answers(Path(names[0]), judgments)
    treatment, treatment_notes = read_answers(Path(names[1]), judgments)
    found = compare_answers(judgments, control, treatment, measures, alpha=alpha)
    notes = [f"Control: {note}" for note in control_notes]
    notes += [f"Treatment: {note}" for note in treatment_notes]
    return replace(found, notes=(*found.notes, *notes))


def _compare_monitors(
    config_path: Path, names: list[str], typed: list[str], alpha: float, *, stored: bool
) -> tuple[list[str], Comparison, bool]:
    """The two sides' labels, their comparison, and whether either side was unavailable."""
    # Imported here, as run files need no HTTP client.
    from monitor.cli.live import ask, report_outage
    from monitor.cli.loading import load_leniently, require_retriever

    try:
        config = load_leniently(config_path)
    except InputError as error:
        why = f"neither {' nor '.join(names)} is a file, so {config_path} was read as a config"
        raise InputError(*error.problems, why) from None
    sides = [_find(config, name, stored=stored) for name in names]
    monitors = [monitor for monitor, _ in sides]
    for monitor, run in sides:
        if run is None:
            require_retriever(config, monitor)
    measures = choose_measures(monitors[0], monitors[1], [run for _, run in sides if run], typed)
    # One after the other, since the two often share a server.
    runs = [run or ask(config, monitor.deepened(measures)) for monitor, run in sides]
    outages = list(map(report_outage, monitors, runs))
    try:
        found = compare_runs(monitors, runs, measures, alpha)
    except InputError as error:
        if not any(outages):
            raise
        complain(error)
        raise typer.Exit(ExitStatus.UNKNOWN) from None
    return list(map(run_label, monitors, runs)), found, any(outages)


def _find(config: Config, name: str, *, stored: bool) -> tuple[Monitor, Run | None]:
    """The monitor that a name or run id stands for, and its stored run unless it is to be asked."""
    by_id = name.isdecimal() and all(monitor.name != name for monitor in config.monitors)
    if not by_id and not stored:
        return config.one(name), None
    # Imported here, as only stored runs need SQLAlchemy.
    from monitor.analysis.archive import Archive, owner_of, reading
    from monitor.cli.loading import require_database

    require_database(config)
    with reading(config) as connection:
        run_id = int(name[:30]) if by_id else None
        monitor = config.one(name if run_id is None else owner_of(connection, run_id))
        return monitor, Archive(connection, monitor).load(run_id)


def _print_comparison(labels: list[str], found: Comparison, *, as_json: bool) -> None:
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
    _print_biggest_moves(min(found.differences, key=_interest))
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


def _print_biggest_moves(one: Difference) -> None:
    for title, queries in (("lost most", one.lost), ("gained most", one.gained)):
        if queries:
            rows = [
                (
                    id_and_text(m.query_id, m.query),
                    number(m.control),
                    number(m.treatment),
                    f"{m.difference:+.4f}",
                )
                for m in queries
            ]
            print_line()
            print_table([f"{title} on {one.measure}", "control", "treatment", "difference"], rows)
