"""`score`: a run file against judgments."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import JsonOption, JudgmentsArgument, RelevantFromOption
from monitor.model.rule import DEFAULT_MEASURES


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
            help=f"What to score. Default: {' '.join(DEFAULT_MEASURES)}.",
        ),
    ] = None,
    relevant_from: RelevantFromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run file, as trec_eval does.

    A judged query that the run lacks scores 0. A measure without @k covers the whole run.
    """
    from monitor.cli.run_files import parse_measures
    from monitor.cli.score_run import print_scores, score_run

    typed = [*(measures or ()), *(more_measures or ())] or DEFAULT_MEASURES
    scored = score_run(judgments, run, parse_measures(typed), relevant_from)
    print_scores(scored, as_json=as_json)
