"""How far one judgment could move a monitor's rules and measures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from monitor.config.models import Monitor
from monitor.labelling.sightings import Pair, Sighting
from monitor.model.judgments import Judgments, Query
from monitor.model.rule import LATENCY, Measure, Rule, Statistic
from monitor.model.run import Answer, Floats
from monitor.scoring.answers import score_answers
from monitor.slo.groups import Scope, select

_Batch = Sequence[tuple[Pair, Sighting]]

_PAIRS_AT_ONCE = 5000
_NO_ID = ""
# For these, queries that are clear of the floor cannot change the verdict by rising.
_FLOORED = (Statistic.MIN, Statistic.MEDIAN, Statistic.PERCENTILE, Statistic.SHARE)


class Effects(NamedTuple):
    """For each pair, the largest change to a mean: of a rule's group, and of any measure."""

    on_rules: Floats
    on_measures: Floats


def effects(monitor: Monitor, pairs: Mapping[Pair, Sighting], top_grade: float) -> Effects:
    """What each result would earn in its place, if it alone were given the top grade."""
    listed = list(pairs.items())
    batches = (listed[at : at + _PAIRS_AT_ONCE] for at in range(0, len(listed), _PAIRS_AT_ONCE))
    parts = [_effects(monitor, batch, top_grade) for batch in batches]
    return Effects(*np.concatenate([np.zeros((2, 0)), *parts], axis=1))


def _effects(monitor: Monitor, batch: _Batch, top_grade: float) -> Floats:
    judgments = monitor.judgments
    without, having = _scores(monitor, batch, top_grade)
    changes = {measure: abs(having[measure] - without[measure]) for measure in monitor.measures}
    positions = [judgments.positions[query_id] for (query_id, _), _ in batch]
    on_rules = np.zeros(len(batch))
    for rule in monitor.rules:
        if (measure := rule.expect.measure).kind != LATENCY:
            weights = _weights(rule, judgments)[positions] * _can_matter(rule, without[measure])
            on_rules = np.maximum(on_rules, changes[measure] * weights)
    return np.array([on_rules, np.max(list(changes.values()), axis=0) / len(judgments.queries)])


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
