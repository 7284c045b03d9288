"""The runs and queries that a regression rule looks at."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monitor.comparison.comparison import USUAL_STEPS, Comparison
from monitor.comparison.ranking import Ranking, View, judged_queries, rank, rank_with_old_ids
from monitor.model.judgments import Judgments
from monitor.model.rule import Rule
from monitor.model.run import Run
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import is_outage, select_groups, selected

# An earlier run with more of its results replaced than this is too old to show an undone change.
_ALIKE = 0.25
# If the judgments know ids in under this share of the answers that they did, the ids have changed.
_FEW = 0.1


@dataclass(frozen=True)
class RuleRuns:
    """The `present` run and the `stored` ones before it, oldest first, under some judgments."""

    rule: Rule
    present: Run
    stored: Sequence[Run]
    judgments: Judgments

    @classmethod
    def of(cls, rule: Rule, run: Run, stored: Sequence[Run]) -> "RuleRuns":
        """Under the run's judgments, with the stored runs that the rule's measure can read."""
        measure = rule.expect.measure
        usable = [old for old in stored if measure.stage in old.answers and old.reaches(measure)]
        return cls(rule, run, usable, run.judgments)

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
        return [
            (rank_with_old_ids if self._has_old_ids(run) else rank)(run, self.judgments, self._view)
            for run in map(self.by_id.__getitem__, run_ids)
        ]

    def compare(
        self, before: Sequence[int], after: Sequence[int] = (), among: Flags | None = None
    ) -> Comparison:
        """By default, the present run is compared on all of the rule's queries."""
        recent = self.ranked(run.run_id for run in self.stored[-USUAL_STEPS - 1 :])
        among = self.selected if among is None else among
        return Comparison.of(self.ranked(before), self.ranked(after) or [self.now], among, recent)

    def is_outage(self, max_failed: float) -> bool:
        failed = self.selected & ~self.now.answered
        return is_outage(int(failed.sum()), int(self.selected.sum()), max_failed)

    def failed(self, at: Ints) -> str:
        return f"{len(at) - self.now.answered[at].sum()} of {len(at)} queries failed"

    def is_repeat_of(self, run_id: int) -> bool:
        """Whether the present run asked the same queries as a stored one, with the same answers."""
        old, new, stage = self.by_id[run_id], self.present, self.rule.expect.measure.stage
        if old.judgments is not new.judgments and old.judgments.queries != new.judgments.queries:
            return False
        return old.answers.get(stage) == new.answers.get(stage)

    def resembles(self, run_id: int) -> bool:
        return self.compare([run_id]).replaced <= _ALIKE

    def flags(self, positions: Ints | Sequence[int]) -> Flags:
        flags = np.zeros(len(self.judgments.queries), np.bool_)
        flags[positions] = True
        return flags

    def is_among_latest(self, run_id: int, count: int) -> bool:
        return any(run.run_id == run_id for run in self.stored[-count:])

    def as_judged_in(self, run_id: int) -> "RuleRuns":
        judgments = self.by_id[run_id].judgments
        return self if judgments is self.judgments else replace(self, judgments=judgments)

    def _has_old_ids(self, run: Run) -> bool:
        """Whether the index has since got new ids, and the judgments have followed it."""
        if run.judgments is self.judgments or self._view.by_text:
            return False
        views = (run, self.judgments), (run, run.judgments), (self.present, self.judgments)
        still, then, now = (judged_queries(*one, self._view.measure.stage) for one in views)
        return len(still & then & now) < _FEW * len(then & now)

    @cached_property
    def _view(self) -> View:
        return View.of(self.rule.expect.measure, self.judgments, (*self.stored, self.present))
