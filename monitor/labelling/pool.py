"""The results that are worth a judgment, the latest and most telling first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.config.models import Monitor
from monitor.labelling.occurrences import Occurrence, Occurrences, Pair, RecentRuns, occurrences
from monitor.model.answer import Answer
from monitor.model.judgments import Document, Judgments, Query, is_relevant
from monitor.model.measure import FINAL, Floats, Measure
from monitor.model.rule import Rule, Statistic
from monitor.scoring.answers import score_answers
from monitor.scoring.measures import KINDS
from monitor.slo.groups import Scope, select

_SUSPECT_DEPTH = 3
_SUSPECT_SHARE = 0.75
_Batch = Sequence[tuple[Pair, Occurrence]]
_PAIRS_AT_ONCE = 5000
_NO_ID = ""
# For these, queries that are clear of the floor cannot change the verdict by rising.
_FLOORED = (Statistic.MIN, Statistic.MEDIAN, Statistic.PERCENTILE, Statistic.SHARE)
_USUAL_TOP = 3
_MOST_LEVELS = 11
_LEVELS_OF_A_CONTINUUM = 5


@dataclass(frozen=True)
class PoolItem:
    """A query and a result, with all that a judge is shown."""

    query_id: str
    query: str
    doc_id: str
    title: str
    text: str

    @property
    def pair(self) -> Pair:
        return self.query_id, self.doc_id


@dataclass(frozen=True)
class Candidate(PoolItem):
    """A result that is worth a judgment.

    `seen` is the share of the runs that returned it, and `judged_as` the grade that it has.
    `effect` is what it would add, at the top grade, to the mean of the rule it bears on most.
    """

    best_rank: int
    seen: float
    effect: float
    judged_as: float | None


def unjudged(monitor: Monitor, recent: RecentRuns, depth: int | None = None) -> list[Candidate]:
    """The unjudged results down to `depth`, or as far as the monitor's measures look."""
    found = occurrences(monitor, recent.runs, depths(monitor, depth))
    # Passages judge every hit, and a first relevant id would take their place.
    grades, by_text = monitor.judgments.grades, monitor.judgments.by_text
    pairs = [(q, doc) for q, doc in found.pairs if doc not in grades[q] and q not in by_text]
    return _candidates(monitor, found, pairs, recent)


def suspects(monitor: Monitor, recent: RecentRuns, depth: int | None = None) -> list[Candidate]:
    """Documents judged not relevant that keep a top place. The judgment may be what is wrong."""
    judgments = monitor.judgments
    found = occurrences(monitor, recent.runs, {FINAL: depth or _SUSPECT_DEPTH})
    pairs = [
        (query, doc)
        for query, doc in found.pairs
        if (grade := judgments.grades[query].get(doc)) is not None
        and not is_relevant(grade, judgments.relevant_from)
        and found.share((query, doc)) >= _SUSPECT_SHARE
    ]
    return _candidates(monitor, found, pairs, recent)


def depths(monitor: Monitor, depth: int | None = None) -> Mapping[str, int]:
    """How far to look in each stage that has a measure."""
    deepest: dict[str, int] = {}
    for measure in monitor.measures:
        deepest[measure.stage] = depth or max(deepest.get(measure.stage, 0), measure.k or 0)
    return deepest


def _candidates(
    monitor: Monitor, found: Occurrences, pairs: Sequence[Pair], recent: RecentRuns
) -> list[Candidate]:
    judgments = monitor.judgments
    used = (grade for grades in judgments.grades.values() for grade in grades.values())
    top_grade = scale_of(used, judgments.relevant_from)[-1]
    moves = effects(monitor, {pair: found.pairs[pair] for pair in pairs}, top_grade)
    documents, blank = recent.documents(doc for _, doc in pairs), Document()
    good = occurrences(monitor, [recent.good] if recent.good else [], depths(monitor))
    usual, asked, ranked = good.pairs, good.answered, []
    for pair, on_rules, on_measures in zip(pairs, *(move.tolist() for move in moves), strict=True):
        (query_id, doc_id), seen, rank = pair, found.share(pair), found.pairs[pair].best_rank
        document, grade = documents.get(doc_id, blank), judgments.grades[query_id].get(doc_id)
        shown = query_id, judgments.query(query_id).text, doc_id, document.title, document.text
        current = found.is_current(pair)
        is_new = found.has_arrived(pair) or (current and query_id in asked and pair not in usual)
        # A result that one run in ten returns moves a rule in one run in ten, unless it is new.
        often = 1.0 if is_new else seen
        effect = -round(on_rules * often, 12), -round(on_measures * often, 12)
        weight = not current, not (is_new and on_rules > 0), *effect, rank
        ranked.append((weight, Candidate(*shown, rank, seen, on_rules, grade)))
    return [candidate for _, candidate in sorted(ranked, key=lambda entry: entry[0])]


class Effects(NamedTuple):
    """For each pair, the largest change to a mean: of a rule's group, and of any measure."""

    on_rules: Floats
    on_measures: Floats


def effects(monitor: Monitor, pairs: Mapping[Pair, Occurrence], top_grade: float) -> Effects:
    """What each result would earn in its place, if it alone were given the top grade."""
    listed = list(pairs.items())
    batches = (listed[at : at + _PAIRS_AT_ONCE] for at in range(0, len(listed), _PAIRS_AT_ONCE))
    parts = [_effects(monitor, batch, top_grade) for batch in batches]
    return Effects(*np.concatenate([np.zeros((2, 0)), *parts], axis=1))


def _effects(monitor: Monitor, batch: _Batch, top_grade: float) -> Floats:
    judgments = monitor.judgments
    without, having = _scores(monitor, batch, top_grade)
    measures = [m for m in monitor.measures if m.kind in KINDS and m.needs_judgments]
    changes = {m: abs(having[m] - without[m]) for m in measures}
    positions = [judgments.positions[query_id] for (query_id, _), _ in batch]
    on_rules = np.zeros(len(batch))
    for rule in monitor.rules:
        if (measure := rule.expect.measure) in changes:
            weights = _weights(rule, judgments)[positions] * _can_matter(rule, without[measure])
            on_rules = np.maximum(on_rules, changes[measure] * weights)
    on_measures = np.max([np.zeros(len(batch)), *changes.values()], axis=0)
    return np.array([on_rules, on_measures / len(judgments.queries)])


def _scores(monitor: Monitor, batch: _Batch, top_grade: float) -> list[dict[Measure, Floats]]:
    """With each result's place wasted, and as it is. Each pair is scored as a query of its own."""
    judgments, named = monitor.judgments, {str(at): entry for at, entry in enumerate(batch)}
    grades = {n: {**judgments.grades[q], doc: top_grade} for n, ((q, doc), _) in named.items()}
    trial = Judgments(tuple(Query(name, "") for name in named), grades, judgments.relevant_from)
    without: dict[str, dict[str, Answer]] = {stage.name: {} for stage in monitor.stages}
    having: dict[str, dict[str, Answer]] = {stage.name: {} for stage in monitor.stages}
    for name, ((_, doc), seen) in named.items():
        for stage in having:
            ranking = seen.rankings.get(stage, ())
            having[stage][name] = Answer(ranking)
            without[stage][name] = Answer(tuple([_NO_ID if d == doc else d for d in ranking]))
    return [score_answers(trial, answers, monitor.measures) for answers in (without, having)]


def _weights(rule: Rule, judgments: Judgments) -> Floats:
    """Each query's part in the smallest of the rule's groups that holds it."""
    weights = np.zeros(len(judgments.queries))
    # With the skipped queries, which a first relevant document brings in.
    for members in select(judgments, Scope.of(rule)._replace(with_skipped=True)).groups.values():
        weights[members] = np.maximum(weights[members], 1 / max(len(members), 1))
    return weights


def _can_matter(rule: Rule, scores: Floats) -> Floats:
    expect = rule.expect
    floor = expect.floor or expect.threshold
    if floor is None or expect.statistic not in _FLOORED:
        return np.ones(len(scores))
    under = scores < floor.value if floor.operator in ("<", ">=") else scores <= floor.value
    return under.astype(np.float64)


def scale_of(grades: Iterable[float], relevant_from: float | None) -> tuple[float, ...]:
    """The grades that a set uses, lowest first, one at least not relevant. By default 0 to 3."""
    # Negative grades mark spam and the like, which is not a degree of relevance.
    used = {float(grade) for grade in grades if grade >= 0}
    if not any(is_relevant(grade, relevant_from) for grade in used):
        used = {0.0, max(_USUAL_TOP, relevant_from or 0) * 1.0}
    if all(is_relevant(grade, relevant_from) for grade in used):
        used.add(0.0)
    low, high = min(used), max(used)
    if all(grade.is_integer() for grade in used) and high - low < _MOST_LEVELS:
        return tuple(map(float, range(int(low), int(high) + 1)))
    if len(used) <= _MOST_LEVELS:
        return tuple(sorted(used))
    step = (high - low) / (_LEVELS_OF_A_CONTINUUM - 1)
    return (*(float(f"{low + step * at:.4g}") for at in range(_LEVELS_OF_A_CONTINUUM - 1)), high)
