"""Scores of a monitor's answers, in the order of its judged queries."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, count, repeat
from operator import ne

import numpy as np

from monitor.model.answer import Answer, Answers, Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import (
    COVERAGE,
    DUPLICATES,
    REPORTED,
    RESULTS,
    TOP_SCORE,
    WORDS,
    Floats,
    Measure,
)
from monitor.model.run import Run
from monitor.scoring.cache import per_judgments, per_run
from monitor.scoring.duplicates import duplicate_places
from monitor.scoring.flags import count_flagged
from monitor.scoring.index import Flags, Index
from monitor.scoring.measures import FORMULAS, best_scores, score_rankings
from monitor.scoring.passage_measures import PASSAGE_FORMULAS
from monitor.scoring.passages import matchers
from monitor.scoring.text import count_words

_NOT_ASKED = Answer(outcome=Outcome.FAILED, reason="the run has no answer for this query")


def score_answers(
    judgments: Judgments, answers: Answers, measures: Iterable[Measure]
) -> dict[Measure, Floats]:
    """Each measure on its own stage's answers.

    A score is NaN when the measure skips the query, or it has no `ok` answer at that stage, or
    the measure needs text that was not read.
    """
    wanted = list(dict.fromkeys(measures))
    scores: dict[Measure, Floats] = {}
    for stage in {measure.stage for measure in wanted}:
        of_stage = [measure for measure in wanted if measure.stage == stage]
        scores |= score_stage(judgments, answers.get(stage, {}), of_stage)
    return {measure: scores[measure] for measure in wanted}


def score_measures(run: Run, measures: Sequence[Measure]) -> dict[Measure, Floats]:
    """A run's scores under its own judgments. A measure deeper than the run has only NaN."""
    ranked = [m for m in measures if run.reaches(m) and m.kind not in REPORTED]
    scores = score_answers(run.judgments, run.answers, ranked)
    scores |= {m: _reported(run, m) for m in measures if m in run.reported}
    size = len(run.judgments.queries)
    return {m: scores[m] if m in scores else np.full(size, np.nan) for m in measures}


def _reported(run: Run, measure: Measure) -> Floats:
    """An empty answer has the worst top score, or it would pass for a failed query."""
    values = run.reported[measure]
    if measure.kind != TOP_SCORE or np.isnan(values).all():
        return values
    answers = in_order(run.judgments, run.answers[measure.stage])
    empty = [answer.outcome == Outcome.OK and not answer.ids for answer in answers]
    return np.where(empty, np.nanmin(values, initial=0), values)


def changed_positions(before: Sequence[Answer], after: Sequence[Answer]) -> list[int]:
    return list(compress(count(), map(ne, before, after)))


def score_stage(
    judgments: Judgments, answers: Mapping[str, Answer], measures: Iterable[Measure]
) -> dict[Measure, Floats]:
    """Like `score_answers` for one stage's answers, whichever stage the measures name."""
    ordered, wanted = in_order(judgments, answers), list(measures)
    answered = np.array([answer.outcome == Outcome.OK for answer in ordered], np.bool_)
    scores: dict[Measure, Floats] = {}
    if by_id := [measure for measure in wanted if measure.kind in FORMULAS]:
        index = _index(judgments)
        found = score_rankings(index, [answer.ids for answer in ordered], by_id)
        scored = index.scorable & answered
        scores = {measure: np.where(scored, values, np.nan) for measure, values in found.items()}
    for measure in wanted:
        if measure.kind in (COVERAGE, *REPORTED):
            scores[measure] = np.full(len(ordered), np.nan)
        elif measure.is_flag:
            pairs = zip(judgments.query_ids, ordered, strict=True)
            scores[measure] = np.array(
                [count_flagged(judgments, *p, measure) for p in pairs], float
            )
        elif measure.kind not in FORMULAS:
            scores[measure] = np.where(answered, _counts(judgments, ordered, measure), np.nan)
    if judgments.passages:
        _add_passage_scores(judgments, ordered, scores)
    return {measure: scores[measure] for measure in wanted}


def _text_was_read(answer: Answer) -> bool:
    return bool(answer.texts) or not answer.ids


def _counts(judgments: Judgments, answers: Sequence[Answer], measure: Measure) -> list[float]:
    k = measure.k
    if measure.kind == RESULTS:
        return [len(answer.ids[:k]) for answer in answers]
    if measure.kind == DUPLICATES:
        return [len(duplicate_places(judgments, answer, k)) for answer in answers]
    return [sum(map(count_words, a.texts[:k])) if _text_was_read(a) else np.nan for a in answers]


def _add_passage_scores(
    judgments: Judgments, answers: Sequence[Answer], scores: Mapping[Measure, Floats]
) -> None:
    """Coverage for each query with passages, and every measure for those without ids."""
    judged = [measure for measure in scores if measure.kind in PASSAGE_FORMULAS]
    covers = any(measure.kind == COVERAGE for measure in judged)
    positions, by_text = judgments.positions, judgments.by_text
    if not (covers or (judged and by_text)):
        return
    matches = []
    for query_id, matcher in matchers(judgments).items():
        answer = answers[at := positions[query_id]]
        if (
            answer.outcome == Outcome.OK
            and _text_was_read(answer)
            and (covers or query_id in by_text)
        ):
            matches.append((at, query_id in by_text, matcher.match(answer.texts)))
    for measure in judged:
        formula, k, for_all = PASSAGE_FORMULAS[measure.kind], measure.k, measure.kind == COVERAGE
        values = {at: formula(match, k) for at, alone, match in matches if alone or for_all}
        scores[measure][list(values)] = list(values.values())


@per_run
def score_run(run: Run, judgments: Judgments, measure: Measure) -> Floats:
    """Any run's scores under `judgments`, which may be newer than its own.

    A query that the run did not ask, in the same words, has no score. Nor has any query when the
    measure looks deeper than the run did, since the hits that were never asked for are unknown.
    """
    answers = still_asked(run, judgments, measure.stage) if run.reaches(measure) else {}
    if measure in run.reported:
        own = dict(zip(run.judgments.query_ids, _reported(run, measure), strict=True))
        scores = np.array(
            [own.get(q, np.nan) if q in answers else np.nan for q in judgments.query_ids]
        )
    else:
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
    return list(map(answers.get, judgments.query_ids, repeat(_NOT_ASKED)))


def ceilings(judgments: Judgments, measures: Iterable[Measure]) -> dict[Measure, Floats]:
    """The best score that any ranking could get on each query; NaN for a skipped one."""
    return {measure: _ceiling(judgments, measure.kind, measure.k) for measure in measures}


def scorable(judgments: Judgments, measure: Measure | None = None) -> Flags:
    """Which queries the measure scores: by default, those with a relevant document or a passage."""
    if measure and not measure.needs_judgments:
        return np.ones(len(judgments.queries), np.bool_)
    if measure and measure.kind == COVERAGE:
        return _with_passages(judgments)
    by_id = _index(judgments).scorable
    return by_id | _with_passages(judgments) if judgments.passages else by_id


@per_judgments
def _with_passages(judgments: Judgments) -> Flags:
    flags = np.array([query in judgments.passages for query in judgments.query_ids], np.bool_)
    flags.flags.writeable = False
    return flags


@per_judgments
def _index(judgments: Judgments) -> Index:
    grades = [judgments.grades[query_id] for query_id in judgments.query_ids]
    return Index(grades, judgments.relevant_from)


@per_judgments
def _ceiling(judgments: Judgments, kind: str, k: int | None) -> Floats:
    measure = Measure(kind, k)
    # Passages set no ceiling below 1, as it would depend on the chunking.
    most = (k or np.inf) if measure.is_count else 1.0
    highest = {WORDS: np.inf, DUPLICATES: most - 1}.get(kind, most)
    best = np.where(scorable(judgments, measure), highest, np.nan)
    if kind in FORMULAS:
        index = _index(judgments)
        best = np.where(index.scorable, best_scores(index, measure), best)
    best.flags.writeable = False
    return best
