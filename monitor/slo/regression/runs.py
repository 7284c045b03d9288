"""The runs and queries that a regression rule looks at."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monitor.comparison.comparison import USUAL_STEPS, Comparison
from monitor.comparison.ranking import Ranking, View, rank
from monitor.model.judgments import Judgments
from monitor.model.rule import Rule
from monitor.model.run import Run
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import select_groups, selected


@dataclass(frozen=True)
class RuleRuns:
    """The `present` run and the `stored` ones before it, oldest first, under some judgments."""

    rule: Rule
    present: Run
    stored: Sequence[Run]
    judgments: Judgments

    @cached_property
    def by_id(self) -> Mapping[int, Run]:
        return {run.run_id: run for run in (*self.stored, self.present)}

    @cached_property
    def now(self) -> Ranking:
        return rank(self.present, self.judgments, self._view)

    @cached_property
    def selected(self) -> Flags:
        return selected(self.rule, self.judgments)

    @cached_property
    def groups(self) -> Mapping[str, Ints]:
        return select_groups(self.rule, self.judgments) if self.rule.by else {}

    def ranked(self, run_ids: Iterable[int]) -> list[Ranking]:
        return [rank(self.by_id[run_id], self.judgments, self._view) for run_id in run_ids]

    def compare(
        self, before: Sequence[int], after: Sequence[int] = (), among: Flags | None = None
    ) -> Comparison:
        """By default, the present run is compared on all of the rule's queries."""
        recent = self.ranked(run.run_id for run in self.stored[-USUAL_STEPS - 1 :])
        among = self.selected if among is None else among
        return Comparison.of(self.ranked(before), self.ranked(after) or [self.now], among, recent)

    def flags(self, positions: Ints | Sequence[int]) -> Flags:
        flags = np.zeros(len(self.judgments.queries), np.bool_)
        flags[positions] = True
        return flags

    def is_among_latest(self, run_id: int, count: int) -> bool:
        return any(run.run_id == run_id for run in self.stored[-count:])

    def as_judged_in(self, run_id: int) -> "RuleRuns":
        judgments = self.by_id[run_id].judgments
        return self if judgments is self.judgments else replace(self, judgments=judgments)

    @cached_property
    def _view(self) -> View:
        return View.of(self.rule.expect.measure, self.judgments, (*self.stored, self.present))
