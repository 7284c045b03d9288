"""All that alerts may say about one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.model.diagnosis import Diagnosis
from monitor.model.judgments import Judgments
from monitor.model.rule import Budget
from monitor.model.run import Assessment

_FAILING_RUNS = 3


@dataclass(frozen=True)
class Findings:
    """`diagnoses` and `budgets` are by `Rule.key`. `failure_runs` is from `count_failures`."""

    monitor: str
    config_path: str
    judgments: Judgments
    assessment: Assessment
    unavailable: bool
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)
    budgets: Mapping[str, Budget] = field(default_factory=dict)
    failure_runs: Mapping[str, int] = field(default_factory=dict)

    @property
    def failing_queries(self) -> list[str]:
        return [query for query, runs in self.failure_runs.items() if runs >= _FAILING_RUNS]


def is_unavailable(assessment: Assessment, max_failed: float) -> bool:
    failed, total = assessment.counts.failed, sum(assessment.counts)
    if failed == total:
        return failed > 0
    return failed >= 2 and round(failed / total - max_failed, 12) > 0


def count_failures(
    before: Mapping[str, int], assessment: Assessment, *, unavailable: bool
) -> Mapping[str, int]:
    """How many runs running each query has failed. An outage says nothing about single queries."""
    if unavailable:
        return before
    return {query: min(before.get(query, 0) + 1, _FAILING_RUNS) for query in assessment.failures}
