"""`score`: a run file against judgments."""

from collections.abc import Sequence
from pathlib import Path

import click

from monitor.cli.options import (
    json_option,
    judgments_argument,
    measures_parameters,
    relevant_from_option,
)
from monitor.cli.output import print_json, print_line
from monitor.cli.run_files import parse_measures, print_notes, read_answers, read_judgments
from monitor.cli.scores import print_measures, print_worst_queries, scores_as_json
from monitor.model.answer import QueryCounts
from monitor.model.measure import DEFAULT_MEASURES, FINAL
from monitor.scoring.answers import scorable, score_answers
from monitor.scoring.notes import answer_notes
from monitor.scoring.statistics import mean
from monitor.text import counted


@click.command()
@judgments_argument
@click.argument("run_path", type=Path, metavar="RUN", help="A run file, such as a TREC run.")
@measures_parameters(f"What to score. Default: {' '.join(DEFAULT_MEASURES)}.")
@relevant_from_option
@json_option
def score(
    judgments_path: Path,
    run_path: Path,
    more_measures: Sequence[str],
    measures: Sequence[str],
    relevant_from: float | None,
    as_json: bool,
) -> None:
    """Score a run file, as trec_eval does.

    A judged query that the run lacks scores 0. A measure without @k covers the whole run.
    """
    wanted = parse_measures([*measures, *more_measures] or DEFAULT_MEASURES)
    judgments = read_judgments(judgments_path, relevant_from)
    answers, file_notes = read_answers(run_path, judgments)
    scores = score_answers(judgments, {FINAL: answers}, wanted)
    notes = [*answer_notes(judgments, {FINAL: answers}, wanted), *file_notes]
    scored = int(scorable(judgments).sum())
    counts = QueryCounts(scored, failed=0, skipped=len(judgments.queries) - scored)
    if as_json:
        means = {m: value for m, values in scores.items() if (value := mean(values)) is not None}
        figures = scores_as_json(judgments, scores, means)
        print_json({"queries": counts._asdict(), **figures, "notes": notes})
        return
    print_line(f"{counted(scored, 'query')} scored, {counts.skipped:,} skipped")
    print_measures(judgments, scores)
    print_worst_queries(judgments, scores, next(iter(scores)))
    print_notes(notes)
