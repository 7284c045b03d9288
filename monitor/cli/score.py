"""`score`: a run file against judgments."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import JsonOption, JudgmentsArgument, RelevantFromOption
from monitor.model.errors import InputError
from monitor.model.measures import Measure

_DEFAULT_MEASURES = ["precision@3", "recall@10", "mrr@10"]


def score(
    judgments: JudgmentsArgument,
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run file, such as a TREC run.")],
    more_measures: Annotated[
        list[str] | None, typer.Argument(metavar="MEASURE", hidden=True)
    ] = None,
    measures: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            "-m",
            metavar="MEASURE...",
            help=f"What to score. Default: {' '.join(_DEFAULT_MEASURES)}.",
        ),
    ] = None,
    relevant_from: RelevantFromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run file, as trec_eval does.

    A judged query that the run lacks scores 0. A measure without @k covers the whole run.
    """
    from monitor.cli.score_run import print_scores, score_run

    typed = [*(measures or ()), *(more_measures or ())] or _DEFAULT_MEASURES
    scored = score_run(judgments, run, _parse_measures(typed), relevant_from)
    print_scores(scored, as_json=as_json)


def _parse_measures(typed: list[str]) -> list[Measure]:
    from monitor.scoring.names import parse_measure

    measures, problems = [], []
    for name in " ".join(typed).replace(",", " ").split() or typed:
        try:
            measures.append(parse_measure(name))
        except ValueError as error:
            problems.append(str(error))
    problems += [
        f"a run file has no stages; write {m._replace(stage='')}" for m in measures if m.stage
    ]
    if problems:
        raise InputError(*problems)
    return measures
