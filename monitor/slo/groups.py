"""The queries that a rule speaks of, split by its `by`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from monitor.model.judgments import Judgments, Query
from monitor.model.measures import LATENCY
from monitor.model.rules import Rule
from monitor.scoring.answers import scorable
from monitor.scoring.cache import per_judgments
from monitor.scoring.index import Ints

Where = tuple[tuple[str, tuple[str, ...]], ...]


class Scope(NamedTuple):
    """What decides a rule's queries. Latency is measured even where nothing is relevant."""

    by: str | None
    where: Where
    with_skipped: bool

    @classmethod
    def of(cls, rule: Rule) -> "Scope":
        where = tuple((field, tuple(values)) for field, values in rule.where.items())
        return cls(rule.by, where, rule.expect.measure.kind == LATENCY)


class Selection(NamedTuple):
    """Groups of query positions, and the same laid end to end for work on all groups at once.

    `group` numbers the group of each of the `positions`; `starts` is where each group begins.
    """

    groups: Mapping[str, Ints]
    positions: Ints
    group: Ints
    starts: Ints


def select_groups(rule: Rule, judgments: Judgments) -> Mapping[str, Ints]:
    """Query positions by group, in order of name; one group named "" without `by`.

    A ranking rule leaves out skipped queries, and so any group that has no others.
    """
    return select(judgments, Scope.of(rule)).groups


def matches(query: Query, where: Where) -> bool:
    return all(any(group in values for group in query.groups(field)) for field, values in where)


@per_judgments
def select(judgments: Judgments, scope: Scope) -> Selection:
    members = _members(judgments, scope)
    sizes = np.array([len(found) for found in members.values()], np.intp)
    positions = np.array([at for found in members.values() for at in found], np.intp)
    positions.flags.writeable = False
    starts = sizes.cumsum() - sizes
    groups = dict(zip(members, np.split(positions, starts[1:]), strict=False))
    return Selection(groups, positions, np.repeat(np.arange(len(sizes)), sizes), starts)


def _members(judgments: Judgments, scope: Scope) -> dict[str, list[int]]:
    queries = judgments.queries
    chosen = list(range(len(queries))) if scope.with_skipped else _scorable_positions(judgments)
    if scope.where:
        chosen = [at for at in chosen if matches(queries[at], scope.where)]
    if scope.by is None:
        return {"": chosen}
    # A query with several values of the field joins only the groups that `where` asks for.
    asked = dict(scope.where).get(scope.by)
    members = defaultdict(list)
    for at in chosen:
        for group in queries[at].groups(scope.by):
            if asked is None or group in asked:
                members[group].append(at)
    return dict(sorted(members.items()))


def _scorable_positions(judgments: Judgments) -> list[int]:
    positions: list[int] = scorable(judgments).nonzero()[0].tolist()
    return positions
