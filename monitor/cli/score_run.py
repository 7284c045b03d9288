"""Scoring a run file, and showing the result."""

from dataclasses import dataclass
from pathlib import Path

from monitor.cli.output import Styled, counted, print_json, print_line, some, warn
from monitor.cli.scores import Scores, print_measures, print_worst_queries, scores_as_json
from monitor.judgments.load import load_judgments
from monitor.judgments.runs import read_run
from monitor.judgments.source import JudgmentSource
from monitor.model.answers import Answer
from monitor.model.assessment import QueryCounts
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.model.measures import FINAL, Measure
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
    source = JudgmentSource(path=judgments_path, relevant_from=relevant_from)
    loaded = load_judgments([source], need_text=False)
    warn(*loaded.notes)
    judgments = loaded.judgments
    run = read_run(run_path, judgments, only_judged=True)
    absent = [query_id for query_id in judgments.query_ids if query_id not in run]
    if run and len(absent) == len(judgments.queries):
        message = (
            f"none of its queries ({some(list(run), 3)}) is among the judged ones "
            f"({some(absent, 3)}); check that the two files belong together"
        )
        raise InputError(Problem(message, run_path))
    answers = {FINAL: {q: Answer(tuple(run.pop(q, ()))) for q in judgments.query_ids}}
    notes = list(answer_notes(judgments, answers, measures))
    if absent:
        notes.append(f"Judged queries that the run lacks score 0: {some(absent)}.")
    if run:
        notes.append(f"Queries with no judgments are left out: {some(list(run))}.")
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
    if run.notes:
        print_line()
    for note in run.notes:
        print_line(Styled("note: ", "yellow"), note)
