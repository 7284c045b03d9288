"""The queries that a regression rule looks at, and the stored runs under their judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.rule import Rule
from monitor.model.run import Run
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import select_groups, selected
from monitor.slo.regression.baseline import RankedRun, as_docs, ranked_run

# A query counts towards a verdict once it has been answered in this many runs of the window,
# which lets it fail now and then.
ESTABLISHED = 7


@dataclass(frozen=True)
class RuleQueries:
    """What a rule looks at: its queries, and the stored runs under today's judgments."""

    rule: Rule
    judgments: Judgments
    runs: Mapping[int, Run]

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
        return ranked_run(self.runs[run_id], self.judgments, self.rule.expect.measure)

    def is_relevant(self, position: int, doc: int) -> bool:
        return doc in as_docs(self.judgments.relevant(self.judgments.query_ids[position]))

    def established(self, runs: Sequence[RankedRun]) -> Flags:
        """Which of the rule's queries were answered often enough in these runs to have a normal."""
        answers: Ints = np.sum([run.answered for run in runs], axis=0)
        return self.selected & (answers >= ESTABLISHED)
