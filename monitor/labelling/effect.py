"""How far one judgment could move a monitor's rules and measures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from monitor.labelling.sightings import Pair, Sighting
from monitor.model.answers import Answer, Floats
from monitor.model.judgments import Judgments, Query
from monitor.model.measures import LATENCY, Measure
from monitor.model.rules import Rule, Statistic
from monitor.plan import Monitor
from monitor.scoring.answers import score_answers
from monitor.slo.groups import Scope, select

_PAIRS_AT_ONCE = 5000
# For these, queries that are clear of the floor cannot change the verdict by rising.
_FLOORED = (Statistic.MIN, Statistic.MEDIAN, Statistic.PERCENTILE, Statistic.SHARE)


class Effects(NamedTuple):
    """For each pair, the largest change to a mean: of a rule's group, and of any measure."""

    on_rules: Floats
    on_measures: Floats


def effects(monitor: Monitor, pairs: Mapping[Pair, Sighting], top_grade: float) -> Effects:
    """What would happen if each pair alone were given the top grade."""
    judgments, listed = monitor.judgments, list(pairs.items())
    batches = [listed[at : at + _PAIRS_AT_ONCE] for at in range(0, len(listed), _PAIRS_AT_ONCE)]

    def scores(grade: float | None) -> dict[Measure, Floats]:
        parts = [_scores(monitor, batch, grade) for batch in batches]
        return {
            measure: np.nan_to_num(np.concatenate([np.zeros(0), *(p[measure] for p in parts)]))
            for measure in monitor.measures
        }

    before, after = scores(None), scores(top_grade)
    changes = {measure: abs(after[measure] - before[measure]) for measure in monitor.measures}
    positions = np.array([judgments.positions[query_id] for query_id, _ in pairs], np.intp)
    on_rules = np.zeros(len(listed))
    for rule in monitor.rules:
        if (measure := rule.expect.measure).kind != LATENCY:
            weights = _weights(rule, judgments)[positions] * _can_matter(rule, before[measure])
            on_rules = np.maximum(on_rules, changes[measure] * weights)
    return Effects(on_rules, np.max(list(changes.values()), axis=0) / len(judgments.queries))


def _scores(
    monitor: Monitor, batch: Sequence[tuple[Pair, Sighting]], grade: float | None
) -> dict[Measure, Floats]:
    """Each pair is scored as a query of its own, so that one pass scores them all."""
    judgments = monitor.judgments
    names = [str(at) for at in range(len(batch))]
    grades = {
        name: judgments.grades[query] if grade is None else {**judgments.grades[query], doc: grade}
        for name, ((query, doc), _) in zip(names, batch, strict=True)
    }
    answers = {
        stage.name: {
            name: Answer(seen.rankings.get(stage.name, ()))
            for name, (_, seen) in zip(names, batch, strict=True)
        }
        for stage in monitor.stages
    }
    trial = Judgments(tuple(Query(name, "") for name in names), grades, judgments.relevant_from)
    return score_answers(trial, answers, monitor.measures)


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
