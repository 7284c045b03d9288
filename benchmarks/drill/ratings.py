"""Lives in which someone rates the head of the queue once a week, and lives in which nobody does.

The collection's own judgments stand in for the rater.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.drill.collection import Collection
from benchmarks.drill.drill import numbered_life
from benchmarks.drill.lives import DAYS, RUNS_A_DAY, Life
from benchmarks.drill.tables import table
from benchmarks.drill.targets import Target, at_least
from monitor.cycle.baselines import history_after
from monitor.judgments.ratings import with_ratings
from monitor.labelling.queue import build_queue
from monitor.labelling.recent import RECENT_RUNS
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, Measure
from monitor.model.rating import Rating
from monitor.model.run import History, Run
from monitor.scoring.answers import score_answers
from monitor.slo.evaluate import evaluate

RATINGS_A_WEEK = 25
_WITHIN = 0.03
_MEASURE = Measure("precision", 3)
_START = datetime(2026, 1, 5, tzinfo=UTC)


class Errors(NamedTuple):
    """How far precision@3 was from its fully judged value, on each day of a life."""

    life: str
    unrated: list[float]
    rated: list[float]


def play_ratings(collection: Collection, queries: int | None, number: int, seed: int) -> Errors:
    life = numbered_life(collection, queries, number, seed)
    errors, history, judgments = Errors(life.name, [], []), History(), life.judgments
    ratings: list[Rating] = []
    first = Run(judgments, {FINAL: life.answers()})
    for day in range(DAYS + 1):
        life.day, now = day, _START + timedelta(days=day)
        for _ in range(RUNS_A_DAY):
            run_id = history.runs[-1].run_id + 1 if history.runs else 1
            run = Run(judgments, {FINAL: life.answers()}, run_id=run_id, started_at=now)
            history = history_after(evaluate(run, history, (), [_MEASURE]), history, RECENT_RUNS)
        truth = _precision(life.full_judgments, run)
        errors.unrated.append(abs(truth - _precision(life.judgments, run)))
        errors.rated.append(abs(truth - _precision(judgments, run)))
        if day % 7 == 6:
            ratings += _rate(life, judgments, history, first, now)
            judgments = with_ratings(life.judgments, ratings)
    return errors


def _rate(
    life: Life, judgments: Judgments, history: History, first: Run, now: datetime
) -> Iterator[Rating]:
    references = [first, *filter(None, [history.reference])]
    queue = build_queue(judgments, (), [_MEASURE], history.runs, references)
    for entry in queue.entries[:RATINGS_A_WEEK]:
        grade = life.full_judgments.grades[entry.query_id].get(entry.doc, 0)
        yield Rating(entry.query_id, entry.query, entry.doc, "", grade, "drill", now)


def _precision(judgments: Judgments, run: Run) -> float:
    return float(np.nanmean(score_answers(judgments, run.answers, [_MEASURE])[_MEASURE]))


def ratings_table(lives: Sequence[Errors]) -> str:
    rows = [[life.life, *(f"{figure:.3f}" for figure in _figures(life))] for life in lives]
    means = (f"{fmean(column):.3f}" for column in zip(*map(_figures, lives), strict=True))
    rated = f"{RATINGS_A_WEEK} a week"
    header = ["No ratings, day 60", "worst day", f"{rated}, day 60", "worst day"]
    return table([f"Error of {_MEASURE}", *header], [*rows, ["mean", *means]])


def _figures(life: Errors) -> tuple[float, ...]:
    return life.unrated[-1], max(life.unrated), life.rated[-1], max(life.rated)


def ratings_targets(lives: Sequence[Errors]) -> Iterator[Target]:
    name = f"{RATINGS_A_WEEK} ratings a week keep {_MEASURE} within {_WITHIN} on every day"
    within = sum(round(max(life.rated), 9) <= _WITHIN for life in lives)
    yield at_least(name, within, len(lives), 1)
