"""Scoring a run file, and showing the result."""

from dataclasses import dataclass
from pathlib import Path

from monitor.cli.output import counted, print_json, print_line
from monitor.cli.run_files import print_notes, read_answers, read_judgments
from monitor.cli.scores import Scores, print_measures, print_worst_queries, scores_as_json
from monitor.model.judgments import Judgments
from monitor.model.rule import FINAL, Measure
from monitor.model.run import QueryCounts
from monitor.scoring.answers import scorable, score_answers
from monitor.scoring.notes import answer_notes
from monitor.scoring.statistics import mean


@dataclass(frozen=True)
class ScoredRun:
    judgments: Judgments
    scores: Scores
    notes: list[str]


def score_run(
    judgments_path: Path, run_path: Path, measures: list[Measure], relevant_from: float | None
) -> ScoredRun:
    judgments = read_judgments(judgments_path, relevant_from)
    run = read_answers(run_path, judgments)
    answers = {FINAL: run.answers}
    notes = [*answer_notes(judgments, answers, measures), *run.notes]
    return ScoredRun(judgments, score_answers(judgments, answers, measures), notes)


def print_scores(run: ScoredRun, *, as_json: bool) -> None:
    scored = int(scorable(run.judgments).sum())
    counts = QueryCounts(scored, failed=0, skipped=len(run.judgments.queries) - scored)
    if as_json:
        means = {
            m: value for m, values in run.scores.items() if (value := mean(values)) is not None
        }
        scores = scores_as_json(run.judgments, run.scores, means)
        print_json({"queries": counts._asdict(), **scores, "notes": run.notes})
        return
    print_line(f"{counted(scored, 'query', 'queries')} scored, {counts.skipped:,} skipped")
    print_measures(run.judgments, run.scores)
    print_worst_queries(run.judgments, run.scores, next(iter(run.scores)))
    print_notes(run.notes)
