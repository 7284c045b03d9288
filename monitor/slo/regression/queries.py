"""The queries that a regression rule looks at, and the stored runs under their judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE
from monitor.model.rule import Rule
from monitor.model.run import Run
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import select_groups, selected
from monitor.slo.regression.ranked import TOP, RankedRun, View, has_text, ranked_run

# A query counts towards a verdict once it has been answered in this many runs of the window,
# which lets it fail now and then.
ESTABLISHED = 7


@dataclass(frozen=True)
class RuleQueries:
    """What a rule looks at: its queries, and the stored runs under today's judgments."""

    rule: Rule
    judgments: Judgments
    runs: Mapping[int, Run]
    view: View

    @classmethod
    def of(cls, rule: Rule, latest: Run, stored: Sequence[Run]) -> "RuleQueries":
        """Under the latest run's judgments, and with no more than all the runs can show."""
        measure, judgments, runs = rule.expect.measure, latest.judgments, (*stored, latest)
        depth = min(TOP, *(run.depths.get(measure.stage, TOP) for run in runs))
        by_text = measure.kind == COVERAGE or bool(judgments.by_text)
        if rule.expect.is_bare:
            by_text = all(has_text(run.answers.get(measure.stage, {}).values()) for run in runs)
        view = View(measure, depth, by_text)
        return cls(rule, judgments, {run.run_id: run for run in stored}, view)

    @property
    def is_bare(self) -> bool:
        return self.rule.expect.is_bare

    @cached_property
    def groups(self) -> Mapping[str, Ints]:
        """The rule's groups and their whole, which shows a loss spread too thin for any one."""
        groups = select_groups(self.rule, self.judgments)
        if self.rule.by is None:
            return groups
        return {**groups, **select_groups(replace(self.rule, by=None), self.judgments)}

    @cached_property
    def selected(self) -> Flags:
        return selected(self.rule, self.judgments)

    def as_in(self, run_id: int) -> "RuleQueries":
        """The same under the judgments of a stored run."""
        judgments = self.runs[run_id].judgments
        return self if judgments is self.judgments else replace(self, judgments=judgments)

    def positions(self, query_ids: Sequence[str]) -> Ints:
        known = self.judgments.positions
        return np.array([known[query] for query in query_ids if query in known], np.intp)

    def ids(self, at: Ints) -> tuple[str, ...]:
        return tuple(self.judgments.query_ids[position] for position in at)

    def run(self, run_id: int) -> RankedRun:
        return ranked_run(self.runs[run_id], self.judgments, self.view)

    def relevant(self, position: int, answer: Answer) -> Sequence[bool]:
        """A flag for each hit of a query's answer."""
        judgments, query_id = self.judgments, self.judgments.query_ids[position]
        if self.view.measure.kind == COVERAGE or query_id in judgments.by_text:
            from monitor.scoring.passages import match_answer

            return match_answer(judgments, query_id, answer.texts).relevant
        relevant = set(judgments.relevant(query_id))
        return [doc in relevant for doc in self._ids(answer)]

    def is_judged(self, position: int, answer: Answer, rank: int) -> bool:
        return self._ids(answer)[rank] in self.judgments.grades[self.judgments.query_ids[position]]

    def _ids(self, answer: Answer) -> tuple[str, ...]:
        return (self.view.by_text and answer.text_ids) or answer.ids

    def established(self, runs: Sequence[RankedRun]) -> Flags:
        """Which of the rule's queries were answered often enough in these runs to have a normal."""
        answers: Ints = np.sum([run.answered for run in runs], axis=0)
        return self.selected & (answers >= ESTABLISHED)
