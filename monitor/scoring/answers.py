"""Scores of a monitor's answers, in the order of its judged queries."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.rule import Measure
from monitor.model.run import Answer, Answers, Floats, Outcome, Run
from monitor.scoring.cache import per_judgments, per_run
from monitor.scoring.index import Flags, Index
from monitor.scoring.measures import best_scores, score_rankings

_NOT_ASKED = Answer(outcome=Outcome.FAILED, reason="the run has no answer for this query")


def score_answers(
    judgments: Judgments, answers: Answers, measures: Iterable[Measure]
) -> dict[Measure, Floats]:
    """Each measure on its own stage's answers.

    A score is NaN when the query has nothing relevant, or has no `ok` answer at that stage.
    """
    wanted = list(dict.fromkeys(measures))
    scores: dict[Measure, Floats] = {}
    for stage in {measure.stage for measure in wanted}:
        of_stage = [measure for measure in wanted if measure.stage == stage]
        scores |= score_stage(judgments, answers.get(stage, {}), of_stage)
    return {measure: scores[measure] for measure in wanted}


def score_measures(run: Run, measures: Sequence[Measure]) -> dict[Measure, Floats]:
    """A run's scores under its own judgments. A measure deeper than the run has only NaN."""
    scores = score_answers(run.judgments, run.answers, filter(run.reaches, measures))
    return {m: scores.get(m, np.full(len(run.judgments.queries), np.nan)) for m in measures}


def score_stage(
    judgments: Judgments, answers: Mapping[str, Answer], measures: Iterable[Measure]
) -> dict[Measure, Floats]:
    """Like `score_answers` for one stage's answers, whichever stage the measures name."""
    index, ordered, ok = _index(judgments), in_order(judgments, answers), Outcome.OK
    scored = index.scorable & np.array([answer.outcome == ok for answer in ordered], np.bool_)
    scores = score_rankings(index, [answer.ids for answer in ordered], list(measures))
    return {measure: np.where(scored, values, np.nan) for measure, values in scores.items()}


@per_run
def score_run(run: Run, judgments: Judgments, measure: Measure) -> Floats:
    """Any run's scores under `judgments`, which may be newer than its own.

    A query that the run did not ask, in the same words, has no score. Nor has any query when the
    measure looks deeper than the run did, since the hits that were never asked for are unknown.
    """
    answers = still_asked(run, judgments, measure.stage) if run.reaches(measure) else {}
    scores = score_stage(judgments, answers, [measure])[measure]
    scores.flags.writeable = False
    return scores


def depth_problem(run: Run, measure: Measure) -> str:
    """Why the run has no score for the measure, if it is for want of depth."""
    if run.reaches(measure):
        return ""
    depth = run.depths[measure.stage]
    return f"{measure} looks deeper than the {depth} results that run {run.run_id} holds"


def still_asked(run: Run, judgments: Judgments, stage: str) -> Mapping[str, Answer]:
    """A run's answers to the queries of `judgments` that still have the text they had then."""
    answers = run.answers.get(stage, {})
    if run.judgments is judgments:
        return answers
    texts = {query.id: query.text for query in run.judgments.queries}
    kept = (query.id for query in judgments.queries if texts.get(query.id) == query.text)
    return {query_id: answers[query_id] for query_id in kept if query_id in answers}


def in_order(judgments: Judgments, answers: Mapping[str, Answer]) -> list[Answer]:
    """An answer for each query. One that an older run never asked counts as failed."""
    return [answers.get(query_id, _NOT_ASKED) for query_id in judgments.query_ids]


def ceilings(judgments: Judgments, measures: Iterable[Measure]) -> dict[Measure, Floats]:
    """The best score that any ranking could get on each query; NaN for a skipped one."""
    return {measure: _ceiling(judgments, measure.kind, measure.k) for measure in measures}


def scorable(judgments: Judgments) -> Flags:
    """Which queries have a relevant document. The others are skipped."""
    return _index(judgments).scorable


@per_judgments
def _index(judgments: Judgments) -> Index:
    grades = [judgments.grades[query_id] for query_id in judgments.query_ids]
    return Index(grades, judgments.relevant_from)


@per_judgments
def _ceiling(judgments: Judgments, kind: str, k: int | None) -> Floats:
    index = _index(judgments)
    best = np.where(index.scorable, best_scores(index, Measure(kind, k)), np.nan)
    best.flags.writeable = False
    return best
